import type { Artifact, Message } from "@/lib/content";
import type { Status } from "../../../tasks/task";
import { metadataOf, type ShownEvent, type ShownTask, type TaskIds } from "../../../callers/operations/shown";
import type { ShownWebhook } from "../../../callers/operations/webhooks";
import { writePart } from "./parts";

export const roleNames = { ROLE_USER: "user", ROLE_AGENT: "agent" };

const message = (stored: Message, ids: Partial<TaskIds>) => ({
  kind: "message",
  ...stored,
  ...ids,
  role: roleNames[stored.role],
  parts: stored.parts.map(writePart),
});

const artifact = (stored: Artifact) => ({ ...stored, parts: stored.parts.map(writePart) });

const status = ({ state, at, message: said }: Status, ids: TaskIds) => ({
  state,
  message: said && message(said, ids),
  timestamp: at,
});

export const task = (shown: ShownTask) => ({
  kind: "task",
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
      return task(shown.task);
    case "message":
      return message(shown.message, { contextId: shown.contextId });
    case "status":
      return {
        kind: "status-update",
        ...shown.ids,
        status: status(shown.status, shown.ids),
        final: !!shown.final,
        metadata: metadataOf(shown),
      };
    case "artifact": {
      const { ids, append, lastChunk } = shown;
      return { kind: "artifact-update", ...ids, artifact: artifact(shown.artifact), append, lastChunk };
    }
  }
}

export const webhookConfig = ({ taskId: _, authentication, ...rest }: ShownWebhook) => ({
  ...rest,
  authentication: authentication && { schemes: [authentication.scheme] },
});

export const webhook = (shown: ShownWebhook) => ({
  taskId: shown.taskId,
  pushNotificationConfig: webhookConfig(shown),
});
