import type { Core } from "../core/core";
import type { Files } from "../files/files";
import type { Feed } from "./feed";
import type { Reader } from "./follow";
import type { Runtime } from "./runtime";
import type { Replica } from "./sql/notices";
import type { Store } from "./store";
import type { Scheduler } from "./worker/scheduler";

/** What the engine's use cases work with. */
export interface EngineDeps extends Core {
  replica: Replica;
  runtime: Runtime;
  feed: Feed;
  store: Store;
  files: Files;
  reader: Reader;
  scheduler: Scheduler;
  /** How many of the key's tasks are waiting for a worker. */
  countQueued(keyId: string): Promise<number>;
}
