import { isAtRest } from "@/lib/task-state";
import type { PayloadSource } from "../push/deliver";
import { resultDialect } from "../push/webhook";
import type { LoggedEvent } from "../tasks/events";
import type { Task } from "../tasks/task";
import { updateOf } from "../tasks/view";
import { toJsonLine } from "../callers/http/json";
import * as v01 from "./dialects/v01/write";
import * as v03 from "./dialects/v03/write";
import * as v1 from "./dialects/v1/write";
import { idsOf, showTask } from "../callers/operations/shown";

const source = <Shown>(
  contentType: string,
  shown: Shown,
  write: (shown: Shown) => unknown,
): PayloadSource => ({
  shown,
  encode: (whole) => ({ contentType, body: toJsonLine(write(whole as Shown)) }),
});

/** What a webhook is sent for an event, given the task as of that event. Undefined where it is sent nothing. */
export function encodePushPayload(dialect: string, task: Task, logged: LoggedEvent) {
  const update = updateOf(logged);
  if (!update) return undefined;
  if (dialect === "1.0") return source("application/a2a+json", { ...update, ids: idsOf(task) }, v1.event);
  // Older dialects get the whole task. Sending that for each chunk of a long answer would grow quadratically.
  if (update.kind !== "status") return undefined;
  if (dialect === resultDialect) {
    if (!isAtRest(update.status.state)) return undefined;
    return source("application/json", showTask(task, { historyLength: 0 }), (shown) => ({
      task: v1.task(shown),
    }));
  }
  return source("application/json", showTask(task), dialect === "0.1" ? v01.task : v03.task);
}
