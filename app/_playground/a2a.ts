/** As much of an A2A 1.0 client as the playground needs, over JSON-RPC. */
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Artifact, Message } from "@/lib/content";

export interface Status {
  state: string;
  message?: Message;
}

export interface Task {
  id: string;
  contextId: string;
  status: Status;
  artifacts?: Artifact[];
}

export interface StreamEvent {
  /** The id of the server-sent event. */
  eventId?: string;
  task?: Task;
  message?: Message & { contextId?: string };
  statusUpdate?: { taskId: string; status: Status };
  artifactUpdate?: { taskId: string; artifact: Artifact; append?: boolean };
}

export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }

  /** A replica that is stopping, a rate limit or a token that ran out, rather than a fault of the request. */
  get mayPass(): boolean {
    return this.code === -32000 || this.code === -32603;
  }
}

function resultOf<Result>({
  result,
  error,
}: {
  result: Result;
  error?: { code: number; message: string };
}): Result {
  if (error) throw new RpcError(error.code, error.message);
  return result;
}

/** A gateway that cannot reach Berth answers with a page of its own. */
const readJson = (response: Response) =>
  response.json().catch(() => {
    throw new Error(`Berth could not be reached (HTTP ${response.status}).`);
  });

export type A2aClient = ReturnType<typeof createA2aClient>;

export function createA2aClient(url: string, getToken: () => Promise<string>) {
  async function post(method: string, params: object, signal?: AbortSignal, lastEventId?: string) {
    return fetch(url, {
      method: "POST",
      headers: {
        authorization: `Bearer ${await getToken()}`,
        "a2a-version": "1.0",
        "content-type": "application/json",
        ...(lastEventId && { "last-event-id": lastEventId }),
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      signal,
    });
  }

  return {
    async call(method: "GetTask" | "CancelTask", id: string): Promise<Task> {
      return resultOf(await readJson(await post(method, { id })));
    },

    async *stream(
      method: "SendStreamingMessage" | "SubscribeToTask",
      params: object,
      signal: AbortSignal,
      lastEventId?: string,
    ): AsyncGenerator<StreamEvent, void> {
      const response = await post(method, params, signal, lastEventId);
      // A refusal that comes before the stream starts is plain JSON.
      if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) {
        yield resultOf<StreamEvent>(await readJson(response));
        return;
      }
      const events = response.body
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream());
      // Not `for await`, which Safari's streams lack.
      const reader = events.getReader();
      for (let next = await reader.read(); !next.done; next = await reader.read()) {
        yield { ...resultOf<StreamEvent>(JSON.parse(next.value.data)), eventId: next.value.id };
      }
    },
  };
}
