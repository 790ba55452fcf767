import type { LoggedEvent } from "../tasks/events";
import type { Task } from "../tasks/task";
import { updateOf } from "../tasks/view";
import { toJsonLine } from "./bindings/json";
import * as v01 from "./dialects/v01/write";
import * as v03 from "./dialects/v03/write";
import * as v1 from "./dialects/v1/write";
import { idsOf, showTask } from "./operations/shown";

/** What a webhook is sent for an event, given the task as of that event. Undefined where it is sent nothing. */
export function encodePushPayload(dialect: string, task: Task, logged: LoggedEvent) {
  const update = updateOf(logged);
  if (!update) return undefined;
  if (dialect === "1.0") {
    return {
      contentType: "application/a2a+json",
      body: toJsonLine(v1.event({ ...update, ids: idsOf(task) })),
    };
  }
  // Older dialects get the whole task. Sending that for each chunk of a long answer would grow quadratically.
  if (update.kind !== "status") return undefined;
  const { task: write } = dialect === "0.1" ? v01 : v03;
  return { contentType: "application/json", body: toJsonLine(write(showTask(task))) };
}
