/** The calls below a chat link, for one conversation of one visitor. */
import { createParser } from "eventsource-parser";
import {
  visitorHeader,
  type ChatError,
  type ChatEvent,
  type ChatHistory,
  type ChatMessage,
  type ChatTask,
} from "@/lib/chat";

export class Refused extends Error {
  readonly code: ChatError["code"];

  constructor(
    { code, message }: ChatError,
    readonly status?: number,
  ) {
    super(message);
    this.code = code;
  }
}

const unreachable: ChatError = {
  code: "unavailable",
  message: "The chat could not be reached. Check your connection, and try again.",
};

/** Whatever is not Berth's own refusal is the network's doing, or a gateway's. */
export const asRefused = (error: unknown) => (error instanceof Refused ? error : new Refused(unreachable));

async function* eventsIn({ body }: Response): AsyncGenerator<ChatEvent, void> {
  const parsed: ChatEvent[] = [];
  const parser = createParser({ onEvent: ({ data }) => parsed.push(JSON.parse(data)) });
  // Not `for await`, which Safari has lacked for streams.
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
      parser.feed(read.value);
      for (const event of parsed.splice(0)) {
        if (event.type === "error") throw new Refused(event.error);
        yield event;
      }
    }
  } finally {
    reader?.cancel().catch(() => {});
  }
}

export function createChatClient(link: string, secret: string, conversationId: string) {
  const base = `${link.replace(/\/+$/, "")}/conversations/${conversationId}`;

  async function call(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = { [visitorHeader]: secret, ...(init.body && { "content-type": "application/json" }) };
    const response = await fetch(base + path, { ...init, headers });
    if (response.ok) return response;
    const said: { error?: ChatError } = await response.json().catch(() => ({}));
    throw new Refused(said.error?.message ? said.error : unreachable, response.status);
  }

  return {
    history: async (cursor?: string): Promise<ChatHistory> =>
      (await call(cursor ? `?cursor=${cursor}` : "")).json(),
    /** Resolves once the message is safe, with its task's events. */
    send: async (message: ChatMessage, signal?: AbortSignal) =>
      eventsIn(await call("/messages", { method: "POST", body: JSON.stringify(message), signal })),
    follow: async (taskId: string, signal?: AbortSignal) =>
      eventsIn(await call(`/tasks/${taskId}/events`, { signal })),
    stop: async (taskId: string): Promise<ChatTask> =>
      (await call(`/tasks/${taskId}/stop`, { method: "POST" })).json(),
    file: async (taskId: string, fileId: string) => (await call(`/tasks/${taskId}/files/${fileId}`)).blob(),
  };
}

export type ChatClient = ReturnType<typeof createChatClient>;
