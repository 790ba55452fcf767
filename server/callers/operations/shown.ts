/** What the operations answer with, before a way in spells it. */
import type { Artifact, Message } from "@/lib/content";
import type { BerthMetadata } from "../../tasks/events";
import type { Status, Task } from "../../tasks/task";
import { artifactsOf, berthMetadataOf, historyOf, type Update } from "../../tasks/view";

export interface TaskIds {
  taskId: string;
  contextId: string;
}

export interface ShownTask {
  ids: TaskIds;
  /** A first-generation caller made its id. */
  aliased: boolean;
  status: Status;
  artifacts?: Artifact[];
  history?: Message[];
  berth?: BerthMetadata;
}

export type ShownResult =
  { kind: "task"; task: ShownTask } | { kind: "message"; message: Message; contextId: string };

/** `index` is the artifact's place among the task's artifacts. */
export type ShownUpdate = Update & { ids: TaskIds; index?: number };

/** `final`: the stream closes after it. */
export type ShownEvent = (ShownResult | ShownUpdate) & { final?: boolean };

export type StreamEvent = ShownEvent & { seq: number; final: boolean; aliased: boolean };

export const idsOf = ({ origin }: Task): TaskIds => ({
  taskId: origin.alias ?? origin.id,
  contextId: origin.contextId,
});

export interface Detail {
  historyLength?: number;
  includeArtifacts?: boolean;
}

export const showTask = (task: Task, { historyLength, includeArtifacts = true }: Detail = {}): ShownTask => ({
  ids: idsOf(task),
  aliased: task.origin.alias !== null,
  status: task.status,
  artifacts: includeArtifacts ? artifactsOf(task) : undefined,
  history: historyLength === 0 ? undefined : historyOf(task).slice(-(historyLength ?? 0)),
  berth: berthMetadataOf(task),
});

export const metadataOf = ({ berth }: { berth?: BerthMetadata }) => berth && { berth };
