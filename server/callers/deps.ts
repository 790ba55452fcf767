import type { ByteBudget } from "../core/byte-budget";
import type { Core } from "../core/core";
import type { Push } from "../push/push";
import type { Runtimes } from "../runtimes/runtimes";
import type { Signing } from "../signing/signing";
import type { Engine } from "../tasks/engine";
import type { Wire } from "../wire/wire";
import type { Authenticator } from "./auth/authenticator";

export interface CallerDeps extends Core {
  tasks: Engine;
  runtimes: Pick<Runtimes, "profile" | "connectors">;
  signing: Signing;
  auth: Authenticator;
  push: Push;
  wire: Wire;
  requestBytes: ByteBudget;
}
