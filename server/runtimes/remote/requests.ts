/** How each version and binding spells the three things that Berth asks of a remote agent. */
import { randomUUID } from "node:crypto";
import type { JsonObject, Part } from "@/lib/content";
import { isJsonObject } from "@/lib/json";
import type { RemoteInterface, Version } from "./choose-interface";
import type { Exchange } from "./connection";

export interface Outgoing {
  messageId: string;
  parts: Part[];
  metadata?: JsonObject;
  taskId?: string;
  contextId?: string;
  acceptedOutputModes: readonly string[];
}

/** `later` asks for the task at once and its result by polling. `blocking` waits for the result. */
export type Delivery = "stream" | "later" | "blocking";

type Request = Omit<Exchange, "signal">;

function olderPart({ text, data, raw, url, filename, mediaType, metadata }: Part, version: Version) {
  const kind = text !== undefined ? "text" : data !== undefined ? "data" : "file";
  return {
    kind,
    type: version === "0.1" ? kind : undefined,
    text,
    // Before 1.0, data had to be an object.
    data: data === undefined || isJsonObject(data) ? data : { value: data },
    file: kind === "file" ? { name: filename, mimeType: mediaType, bytes: raw, uri: url } : undefined,
    metadata,
  };
}

function sendParams(
  version: Version,
  { acceptedOutputModes: modes, ...message }: Outgoing,
  delivery: Delivery,
) {
  const acceptedOutputModes = modes.length > 0 ? modes : undefined;
  if (version === "1.0") {
    const configuration = { acceptedOutputModes, returnImmediately: delivery === "later" };
    return { message: { ...message, role: "ROLE_USER" }, configuration };
  }
  const parts = message.parts.map((part) => olderPart(part, version));
  if (version === "0.3") {
    const configuration = { acceptedOutputModes: modes, blocking: delivery !== "later" };
    return { message: { ...message, kind: "message", role: "user", parts }, configuration };
  }
  const { taskId: id, contextId: sessionId, metadata } = message;
  return { id, sessionId, message: { role: "user", parts, metadata }, acceptedOutputModes };
}

const methods = {
  "1.0": { send: "SendMessage", stream: "SendStreamingMessage", get: "GetTask", cancel: "CancelTask" },
  "0.3": { send: "message/send", stream: "message/stream", get: "tasks/get", cancel: "tasks/cancel" },
  "0.1": { send: "tasks/send", stream: "tasks/sendSubscribe", get: "tasks/get", cancel: "tasks/cancel" },
};

export function requestsFor({ url, binding, tenant }: RemoteInterface, version: Version) {
  const base = [url.replace(/\/+$/, ""), ...(tenant ? [encodeURIComponent(tenant)] : [])].join("/");

  function request(operation: keyof (typeof methods)[Version], params: object, path: string): Request {
    const headers = {
      ...(version === "1.0" && { "a2a-version": version }),
      ...(operation === "stream" && { accept: "text/event-stream, application/json" }),
    };
    if (binding === "HTTP+JSON")
      return { url: base + path, headers, body: operation === "get" ? undefined : params };
    const method = methods[version][operation];
    return {
      url,
      headers,
      body: { jsonrpc: "2.0", id: randomUUID(), method, params: { tenant, ...params } },
    };
  }

  return {
    send(message: Outgoing, delivery: Delivery) {
      const operation = delivery === "stream" ? "stream" : "send";
      return request(operation, sendParams(version, message, delivery), `/message:${operation}`);
    },
    get(id: string, historyLength?: number) {
      const query = historyLength ? `?historyLength=${historyLength}` : "";
      return request("get", { id, historyLength }, `/tasks/${encodeURIComponent(id)}${query}`);
    },
    cancel: (id: string) => request("cancel", { id }, `/tasks/${encodeURIComponent(id)}:cancel`),
  };
}
