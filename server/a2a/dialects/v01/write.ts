import type { Artifact, Message, Part } from "@/lib/content";
import type { TaskState } from "@/lib/task-state";
import type { Status } from "../../../tasks/task";
import { metadataOf, type ShownEvent, type ShownTask } from "../../../callers/operations/shown";
import type { ShownWebhook } from "../../../callers/operations/webhooks";
import { writePart } from "../v03/parts";
import { roleNames, webhookConfig } from "../v03/write";

/** The nearest that the first generation has to the states that came later. */
const nearestState: Partial<Record<TaskState, TaskState>> = {
  rejected: "failed",
  "auth-required": "working",
};

/** Tutorials are split between `type` and `kind`, so a part says both. */
function part(stored: Part) {
  const written = writePart(stored);
  return { type: written.kind, ...written };
}

const message = ({ role, parts, metadata }: Message) => ({
  role: roleNames[role],
  parts: parts.map(part),
  metadata,
});

const artifact = ({ artifactId: _, ...stored }: Artifact, index = 0) => ({
  ...stored,
  parts: stored.parts.map(part),
  index,
});

const status = ({ state, at, message: said }: Status) => ({
  state: nearestState[state] ?? state,
  message: said && message(said),
  timestamp: at,
});

export const task = (shown: ShownTask) => ({
  id: shown.ids.taskId,
  sessionId: shown.ids.contextId,
  status: status(shown.status),
  artifacts: shown.artifacts?.map(artifact),
  history: shown.history?.map(message),
  metadata: metadataOf(shown),
});

/** These streams carry only updates, so the task that opens one is told as its artifacts and its status. */
export function events(shown: ShownEvent): object[] {
  const { final = false } = shown;
  switch (shown.kind) {
    case "task": {
      const { id, artifacts = [], status, metadata } = task(shown.task);
      return [...artifacts.map((each) => ({ id, artifact: each })), { id, status, final, metadata }];
    }
    case "message":
      return [message(shown.message)];
    case "status":
      return [{ id: shown.ids.taskId, status: status(shown.status), final, metadata: metadataOf(shown) }];
    case "artifact": {
      const { ids, index, append, lastChunk } = shown;
      return [{ id: ids.taskId, artifact: { ...artifact(shown.artifact, index), append, lastChunk } }];
    }
  }
}

export const webhook = (shown: ShownWebhook) => ({
  id: shown.taskId,
  pushNotificationConfig: webhookConfig(shown),
});
