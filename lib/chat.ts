/** What the chat page and its routes say to each other. A visitor sees this much of a task, and no more. */
import type { Json } from "./content";
import type { TaskState } from "./task-state";

/** Carries the secret that a visitor's browser made up, which is all that tells visitors apart. */
export const visitorHeader = "berth-visitor";

export const maxTextLength = 100_000;
export const maxFiles = 10;

export interface ChatAgent {
  name: string;
  description: string;
  examples: string[];
  /** What a message's text and files may come to. */
  maxBytes: number;
}

export interface ChatFile {
  id: string;
  name: string;
  bytes: number;
  mediaType?: string;
}

export type ChatPart =
  { text: string } | { data: Json } | { file: ChatFile } | { url: string; name?: string };

/** A message or an artifact. */
export interface ChatEntry {
  id: string;
  from: "visitor" | "agent";
  parts: ChatPart[];
}

export interface ChatTask {
  id: string;
  state: TaskState;
  entries: ChatEntry[];
  /** What the agent says that it is doing. */
  progress?: string;
  /** Why it did not go on, in words for a visitor. */
  notice?: string;
}

export interface ChatHistory {
  /** The oldest first. */
  tasks: ChatTask[];
  /** The cursor of the tasks before these. */
  earlier: string | null;
}

export interface ChatMessage {
  /** Made by the page. A message that is sent again with it is a free retry. */
  id: string;
  text?: string;
  files?: { name: string; mediaType?: string; base64: string }[];
  /** The task whose question this answers. */
  taskId?: string;
}

export interface ChatError {
  code: "link-ended" | "task-ended" | "not-found" | "refused" | "rate-limited" | "unavailable";
  message: string;
}

/** A stream starts with the whole task, and ends with it once the next move is the visitor's, or with an error. */
export type ChatEvent =
  | { type: "task"; task: ChatTask }
  | { type: "entry"; entry: ChatEntry; append: boolean }
  | { type: "progress"; progress?: string }
  | { type: "error"; error: ChatError };

function appended(before: ChatPart[], more: ChatPart[]): ChatPart[] {
  const [last, [first, ...rest]] = [before.at(-1), more];
  return last && first && "text" in last && "text" in first
    ? [...before.slice(0, -1), { text: last.text + first.text }, ...rest]
    : [...before, ...more];
}

/** The task after one more event of its stream. */
export function applyEvent(task: ChatTask, event: ChatEvent): ChatTask {
  if (event.type === "task") return event.task;
  if (event.type === "error") return task;
  if (event.type === "progress") return { ...task, state: "working", progress: event.progress };

  const { entry, append } = event;
  const earlier = task.entries.find(({ id }) => id === entry.id);
  if (!earlier) return { ...task, entries: [...task.entries, entry] };
  const parts = append ? appended(earlier.parts, entry.parts) : entry.parts;
  return { ...task, entries: task.entries.map((each) => (each === earlier ? { ...entry, parts } : each)) };
}
