import { randomUUID } from "node:crypto";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import * as v03 from "a2a-sdk-0.3/client";
import { EventSourceParserStream } from "eventsource-parser/stream";

/** What issuing a key returns. */
export interface Access {
  cardUrl: string;
  key: string;
}

/** A 1.0 message with a new id. */
export const userMessage = (text: string, extra = {}) => ({
  messageId: randomUUID(),
  role: "ROLE_USER",
  parts: [{ text }],
  ...extra,
});

/** The text of a task's artifacts, in the JSON of any version. */
export const answerOf = (task): string =>
  (task.artifacts ?? []).flatMap(({ parts }) => parts.map(({ text }) => text ?? "")).join("");

/** The text that a stream's 1.0 events add up to. */
export const streamedText = (events): string =>
  events
    .map(({ task, artifactUpdate }) =>
      answerOf(task ?? { artifacts: artifactUpdate && [artifactUpdate.artifact] }),
    )
    .join("");

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** A response's events, with their data parsed. Leaving the loop closes the connection. */
export async function* readSse(response: Response) {
  const events = response
    .body!.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  for await (const { id, event, data } of events) yield { id, event, data: JSON.parse(data) };
}

export class RpcError extends Error {
  code: number;
  data: unknown;
  constructor(
    error,
    readonly status?: number,
  ) {
    super(error.message);
    this.code = error.code;
    this.data = error.data;
  }
}

type HeaderValues = Record<string, string | undefined>;

/**
 * A2A 1.0 over plain JSON-RPC. `url` is the Berth to call, where that is not the one in the Card URL.
 * A header set to undefined is left out.
 */
export function caller({ cardUrl, key }: Access, url?: string) {
  const base = url ? `${url}/api/a2a` : cardUrl.replace(/\/(cards|agents)\/.*/, "");

  function request(
    path: string,
    { headers, ...init }: Omit<RequestInit, "headers"> & { headers?: HeaderValues } = {},
  ) {
    const all = { authorization: `Bearer ${key}`, "content-type": "application/json", "a2a-version": "1.0" };
    for (const [name, value] of Object.entries(headers ?? {})) all[name.toLowerCase()] = value;
    return fetch(base + path, {
      ...init,
      headers: Object.entries(all).filter(([, value]) => value !== undefined),
    });
  }

  const post = (method: string, params?: unknown, headers?: HeaderValues, signal?: AbortSignal) =>
    request("/rpc", {
      method: "POST",
      headers,
      signal,
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    });

  /** The result, or throws an RpcError. */
  async function call(...args: Parameters<typeof post>) {
    const response = await post(...args);
    const { result, error } = await response.json();
    if (error) throw new RpcError(error, response.status);
    return result;
  }

  /** Each StreamResponse, with its SSE `id` beside it. Throws an RpcError, before the stream or within it. */
  async function* stream(...args: Parameters<typeof post>) {
    const response = await post(...args);
    if (!response.headers.get("content-type")?.startsWith("text/event-stream")) {
      throw new RpcError((await response.json()).error, response.status);
    }
    for await (const { id, data } of readSse(response)) {
      if (data.error) throw new RpcError(data.error);
      yield Object.defineProperty(data.result, "id", { value: data.result.id ?? id });
    }
  }

  return {
    base,
    /** Any request below /api/a2a, with the key. */
    request,
    post,
    call,
    stream,
    /** The whole JSON-RPC reply. */
    rpc: async (...args: Parameters<typeof post>) => (await post(...args)).json(),
    /** Waits for the task to end or pause. `extra` goes into the message. */
    send: async (text: string, extra = {}, headers?: HeaderValues) =>
      (await call("SendMessage", { message: userMessage(text, extra) }, headers)).task,
    /** Returns as soon as the task is stored. */
    start: async (text: string, extra = {}) =>
      (
        await call("SendMessage", {
          message: userMessage(text, extra),
          configuration: { returnImmediately: true },
        })
      ).task,
    sendStreaming: (text: string, extra = {}) =>
      stream("SendStreamingMessage", { message: userMessage(text, extra) }),
    subscribe: (id: string, lastEventId?: string) =>
      stream("SubscribeToTask", { id }, { "last-event-id": lastEventId }),
    getTask: (id: string) => call("GetTask", { id }),
    cancel: (id: string) => call("CancelTask", { id }),
  };
}

export type Caller = ReturnType<typeof caller>;

const withKey =
  (key: string): typeof fetch =>
  (url, init) => {
    const headers = new Headers(init?.headers);
    headers.set("authorization", `Bearer ${key}`);
    return fetch(url, { ...init, headers });
  };

async function grpcFactory(key: string) {
  const { GrpcTransportFactory } = await import("@a2a-js/sdk/client/grpc");
  const before = async (args) => {
    const serviceParameters = { ...args.options?.serviceParameters, authorization: `Bearer ${key}` };
    args.options = { ...args.options, serviceParameters };
  };
  return new ClientFactory({
    transports: [new GrpcTransportFactory()],
    clientConfig: { interceptors: [{ before, after: async () => {} }] },
  });
}

/** The official 1.x client, given nothing but the Card URL and the key. */
export async function officialClient(
  { cardUrl, key }: Access,
  binding: "JSONRPC" | "HTTP+JSON" | "GRPC" = "JSONRPC",
) {
  if (binding === "GRPC") return (await grpcFactory(key)).createFromUrl(cardUrl);
  const Transport = binding === "JSONRPC" ? JsonRpcTransportFactory : RestTransportFactory;
  return new ClientFactory({ transports: [new Transport({ fetchImpl: withKey(key) })] }).createFromUrl(
    cardUrl,
  );
}

/** The official 0.3 client, likewise. */
export function officialClient03({ cardUrl, key }: Access, binding: "JSONRPC" | "HTTP+JSON" = "JSONRPC") {
  const Transport = binding === "JSONRPC" ? v03.JsonRpcTransportFactory : v03.RestTransportFactory;
  return new v03.ClientFactory({ transports: [new Transport({ fetchImpl: withKey(key) })] }).createFromUrl(
    cardUrl,
  );
}
