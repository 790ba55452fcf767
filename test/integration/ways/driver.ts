/** What the behaviour suite needs of a way in. Each file in drivers/ exports a list of drivers as its default. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Via } from "@/lib/via";
import type { Owner } from "@/test/support/owner";

/** What a user of the way gets. A refusal, a failure and a broken connection are replies too: nothing throws. */
export interface Reply {
  /** It is an answer or a question. */
  ok: boolean;
  /** The answer, the question, or what the user is told went wrong. */
  text: string;
  files?: Buffer[];
}

export interface SendOptions {
  file?: { name: string; mediaType: string; bytes: Buffer };
  /** The same for a send and its retries. */
  retryKey?: string;
  /** Asks for a stream, and hears each piece of the answer as it comes. */
  onText?(piece: string): void;
  /** When it aborts, the client stops the task as a user of the way would. It comes with `onText`. */
  stop?: AbortSignal;
}

export interface Client {
  /** Starts a conversation, and waits for the task to end or to ask. */
  send(text: string, options?: SendOptions): Promise<Reply>;
  /** Answers the question that the last send came back with. */
  answer?(text: string): Promise<Reply>;
  /** Tries all that the way can do with a task's id: to read it, to go on with it, to cancel it. */
  reach?(taskId: string): Promise<Reply[]>;
}

export type Feature =
  | "stream"
  | "question"
  | "file in"
  | "file out"
  | "cancel"
  | "retry"
  | "rate limit"
  | "task ids"
  /** Telling its user that it was the budget, the rate limit or the pause that stood in the way. */
  | "reasons";

export interface Driver {
  name: string;
  via: Via;
  /** What does not apply to the way, each with why. */
  lacks?: Partial<Record<Feature, string>>;
  /** `url` is where callers reach /api, which may be a gateway. `key` is what issuing one returns. */
  connect(access: { url: string; key; owner: Owner }): Promise<Client> | Client;
}

const folder = join(import.meta.dirname, "drivers");
const modules = await Promise.all(readdirSync(folder).map((file) => import(join(folder, file))));

export const drivers: Driver[] = modules.flatMap((module) => module.default);

export const has = (driver: Driver, feature: Feature) => !driver.lacks?.[feature];
