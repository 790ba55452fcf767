import type { Artifact, Message, Part } from "@/lib/content";
import type { Status } from "../../../tasks/task";
import { metadataOf, type ShownEvent, type ShownTask, type TaskIds } from "../../../callers/operations/shown";
import type { ShownWebhook } from "../../../callers/operations/webhooks";
import { stateNames } from "../v1/write";
import { dataOf } from "./parts";
import { webhookConfig } from "./write";

/** The Python client refuses fields that 0.3.0's protobuf lacks, such as a file's name and a part's metadata. */
function part(stored: Part) {
  const { text, raw, url, mediaType } = stored;
  if (text !== undefined) return { text };
  if (raw === undefined && url === undefined) return { data: { data: dataOf(stored).data } };
  return { file: { fileWithBytes: raw, fileWithUri: url, mimeType: mediaType } };
}

const message = ({ parts, referenceTaskIds: _, ...rest }: Message, ids: Partial<TaskIds>) => ({
  ...rest,
  ...ids,
  content: parts.map(part),
});

const artifact = (stored: Artifact) => ({ ...stored, parts: stored.parts.map(part) });

const status = ({ state, at, message: said }: Status, ids: TaskIds) => ({
  state: state === "canceled" ? "TASK_STATE_CANCELLED" : stateNames[state],
  message: said && message(said, ids),
  timestamp: at,
});

export const task = (shown: ShownTask) => ({
  id: shown.ids.taskId,
  contextId: shown.ids.contextId,
  status: status(shown.status, shown.ids),
  artifacts: shown.artifacts?.map(artifact),
  history: shown.history?.map((each) => message(each, shown.ids)),
  metadata: metadataOf(shown),
});

export function event(shown: ShownEvent) {
  switch (shown.kind) {
    case "task":
      return { task: task(shown.task) };
    case "message":
      return { message: message(shown.message, { contextId: shown.contextId }) };
    case "status": {
      const { ids, final = false } = shown;
      return {
        statusUpdate: { ...ids, status: status(shown.status, ids), final, metadata: metadataOf(shown) },
      };
    }
    case "artifact": {
      const { ids, append, lastChunk } = shown;
      return { artifactUpdate: { ...ids, artifact: artifact(shown.artifact), append, lastChunk } };
    }
  }
}

export const webhook = (shown: ShownWebhook) => ({
  name: `tasks/${shown.taskId}/pushNotificationConfigs/${shown.id}`,
  pushNotificationConfig: webhookConfig(shown),
});
