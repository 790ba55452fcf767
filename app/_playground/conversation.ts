import { appendChunk, type Artifact, type Message, type Part } from "@/lib/content";
import { taskStates, type TaskState } from "@/lib/task-state";
import type { Status, StreamEvent } from "./a2a";

export type Bubble = { id: string } & (
  | { kind: "caller" | "agent"; parts: Part[] }
  | { kind: "artifact"; artifact: Artifact }
  | { kind: "state"; taskId: string; state: TaskState }
);

export interface Conversation {
  contextId?: string;
  /** The latest. */
  task?: { id: string; state: TaskState };
  /** The last of its events that was heard. */
  eventId?: string;
  bubbles: Bubble[];
}

export const emptyConversation: Conversation = { bubbles: [] };

const stateOf = ({ state }: Status) =>
  taskStates.find((name) => state === `TASK_STATE_${name.replace("-", "_").toUpperCase()}`) ?? "submitted";

/** Replaces the bubble that has its id, so that hearing a task afresh doubles nothing. */
function put(bubbles: Bubble[], bubble: Bubble): Bubble[] {
  const index = bubbles.findIndex(({ id }) => id === bubble.id);
  return index < 0 ? [...bubbles, bubble] : bubbles.with(index, bubble);
}

const withMessage = (bubbles: Bubble[], { messageId, role, parts }: Message) =>
  put(bubbles, { id: messageId, kind: role === "ROLE_USER" ? "caller" : "agent", parts });

const bubbleIdOf = (taskId: string, { artifactId }: Artifact) => `${taskId} ${artifactId}`;

/** Without `append` a chunk replaces its artifact. An empty one takes it back, as after a lost worker. */
function withArtifact(bubbles: Bubble[], taskId: string, chunk: Artifact, append = false) {
  const id = bubbleIdOf(taskId, chunk);
  const earlier = bubbles.find((bubble) => bubble.id === id);
  const artifact = append && earlier?.kind === "artifact" ? appendChunk(earlier.artifact, chunk) : chunk;
  if (artifact.parts.every(({ text }) => text === "")) return bubbles.filter((bubble) => bubble !== earlier);
  return put(bubbles, { id, kind: "artifact", artifact });
}

function withStatus(conversation: Conversation, taskId: string, status: Status): Conversation {
  const bubbles = status.message ? withMessage(conversation.bubbles, status.message) : conversation.bubbles;
  return { ...conversation, bubbles, task: { id: taskId, state: stateOf(status) } };
}

export const hear = (conversation: Conversation, event: StreamEvent): Conversation => ({
  ...withEvent(conversation, event),
  eventId: event.eventId ?? conversation.eventId,
});

function withEvent(conversation: Conversation, event: StreamEvent): Conversation {
  const { task, message, statusUpdate, artifactUpdate } = event;
  if (task) {
    const { id, artifacts = [] } = task;
    // An artifact that the task no longer has came from a step that was voided.
    const current = artifacts.map((artifact) => bubbleIdOf(id, artifact));
    const kept = conversation.bubbles.filter(
      (bubble) => !bubble.id.startsWith(`${id} `) || current.includes(bubble.id),
    );
    const bubbles = artifacts.reduce((all, artifact) => withArtifact(all, id, artifact), kept);
    return withStatus({ contextId: task.contextId, bubbles }, task.id, task.status);
  }
  if (statusUpdate) return withStatus(conversation, statusUpdate.taskId, statusUpdate.status);
  if (artifactUpdate) {
    const { taskId, artifact, append } = artifactUpdate;
    return { ...conversation, bubbles: withArtifact(conversation.bubbles, taskId, artifact, append) };
  }
  if (!message) return conversation;
  const contextId = message.contextId ?? conversation.contextId;
  return { ...conversation, contextId, bubbles: withMessage(conversation.bubbles, message) };
}

/** Leaves an ended task's state in the conversation, before the next task begins. */
export function closeTask({ task, bubbles, contextId }: Conversation): Conversation {
  if (!task) return { bubbles, contextId };
  return {
    contextId,
    bubbles: put(bubbles, { id: `end of ${task.id}`, kind: "state", taskId: task.id, state: task.state }),
  };
}
