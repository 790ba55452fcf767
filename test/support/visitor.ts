import { randomUUID } from "node:crypto";
import { createChatClient } from "@/app/_chat/client";
import { applyEvent, type ChatEvent, type ChatMessage, type ChatTask } from "@/lib/chat";

/** The task as it stands when its stream ends. */
export async function untilEnd(events: AsyncIterable<ChatEvent>, task = {} as ChatTask) {
  for await (const event of events) task = applyEvent(task, event);
  return task;
}

/** What the agent has said in a task, as text. */
export const answerIn = ({ entries }: ChatTask) =>
  entries
    .filter(({ from }) => from === "agent")
    .flatMap(({ parts }) => parts.flatMap((part) => ("text" in part ? part.text : [])))
    .join("\n");

/** Somebody at a chat link, through the page's own client. */
export function visitor(url: string, { secret = randomUUID() as string, conversation = "first" } = {}) {
  const client = createChatClient(url, secret, conversation);
  const start = (text: string, more: Partial<ChatMessage> = {}) =>
    client.send({ id: randomUUID(), text, ...more });
  return {
    ...client,
    secret,
    start,
    say: async (text: string, more?: Partial<ChatMessage>) => untilEnd(await start(text, more)),
  };
}
