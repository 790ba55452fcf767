/** Where a conversation waits out a reload. */
import type { Message, Part } from "@/lib/content";
import { tryParseJson } from "@/lib/json";
import type { Bubble, Conversation } from "./conversation";

export interface Saved {
  conversation: Conversation;
  /** A message that was sent, and may or may not have arrived. */
  unanswered?: Message;
}

export interface Shelf {
  load(): Saved | undefined;
  save(saved: Saved): void;
}

/** A browser stores only a few megabytes. A larger file keeps its name here, and its bytes in its task. */
const isLarge = ({ raw = "" }: Part) => raw.length > 100_000;
const lighten = (parts: Part[]) => parts.map((part) => (isLarge(part) ? { ...part, raw: undefined } : part));

function withoutLargeFiles(bubble: Bubble): Bubble {
  if (bubble.kind === "state") return bubble;
  if (bubble.kind !== "artifact") return { ...bubble, parts: lighten(bubble.parts) };
  return { ...bubble, artifact: { ...bubble.artifact, parts: lighten(bubble.artifact.parts) } };
}

export const shelfIn = (
  storage: Pick<Storage, "getItem" | "setItem" | "removeItem">,
  name: string,
): Shelf => ({
  load: () => tryParseJson(storage.getItem(name) ?? "") as Saved | undefined,
  save({ conversation, unanswered }) {
    const saved: Saved = {
      conversation: { ...conversation, bubbles: conversation.bubbles.map(withoutLargeFiles) },
      // Without its file it would be another message, and a second task.
      unanswered: unanswered?.parts.some(isLarge) ? undefined : unanswered,
    };
    try {
      storage.setItem(name, JSON.stringify(saved));
    } catch {
      // The storage is full. What it holds is out of date, and would be taken for the latest.
      storage.removeItem(name);
    }
  },
});
