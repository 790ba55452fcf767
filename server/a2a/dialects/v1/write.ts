import type { Message } from "@/lib/content";
import type { TaskState } from "@/lib/task-state";
import type { Status } from "../../../tasks/task";
import { metadataOf, type ShownEvent, type ShownTask, type TaskIds } from "../../../callers/operations/shown";

export const stateNames: Record<TaskState, string> = {
  submitted: "TASK_STATE_SUBMITTED",
  working: "TASK_STATE_WORKING",
  completed: "TASK_STATE_COMPLETED",
  failed: "TASK_STATE_FAILED",
  canceled: "TASK_STATE_CANCELED",
  "input-required": "TASK_STATE_INPUT_REQUIRED",
  rejected: "TASK_STATE_REJECTED",
  "auth-required": "TASK_STATE_AUTH_REQUIRED",
};

const message = (stored: Message, ids: Partial<TaskIds>) => ({ ...stored, ...ids });

const status = ({ state, at, message: said }: Status, ids: TaskIds) => ({
  state: stateNames[state],
  message: said && message(said, ids),
  timestamp: at,
});

export const task = (shown: ShownTask) => ({
  id: shown.ids.taskId,
  contextId: shown.ids.contextId,
  status: status(shown.status, shown.ids),
  artifacts: shown.artifacts,
  history: shown.history?.map((each) => message(each, shown.ids)),
  metadata: metadataOf(shown),
});

/** A StreamResponse, which for a task or a message is also a SendMessageResponse. */
export function event(shown: ShownEvent) {
  switch (shown.kind) {
    case "task":
      return { task: task(shown.task) };
    case "message":
      return { message: message(shown.message, { contextId: shown.contextId }) };
    case "status":
      return {
        statusUpdate: { ...shown.ids, status: status(shown.status, shown.ids), metadata: metadataOf(shown) },
      };
    case "artifact": {
      const { ids, artifact, append, lastChunk } = shown;
      return { artifactUpdate: { ...ids, artifact, append, lastChunk } };
    }
  }
}
