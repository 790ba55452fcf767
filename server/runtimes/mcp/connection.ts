/** An open client that notices when no answer can come any more, where the official one would wait. */
import { once } from "node:events";
import type { RequestId, RequestOptions, Transport } from "@modelcontextprotocol/client";
import { withDeadline } from "../../core/deadline";
import { BerthError } from "../../core/errors";
import { ReplyTooLarge } from "../../core/outbound";
import type { Endpoint } from "./endpoint";
import { handshake } from "./handshake";
import { lenientResult } from "./lenient";

const goodbyeMs = 5000;

export async function openConnection(endpoint: Endpoint, signal: AbortSignal) {
  const sdk = await import("@modelcontextprotocol/client");
  const client = await handshake(endpoint, signal);
  const transport = client.transport as Transport;
  const [send, deliver] = [transport.send.bind(transport), transport.onmessage];

  const lost = new AbortController();
  const lose = () => lost.abort(new BerthError("upstream", "The connection was lost before an answer came."));
  /** The method of each request that has no answer yet. */
  const awaited = new Map<RequestId | undefined, string>();
  let lastNotice: Promise<unknown> = Promise.resolve();

  transport.send = (message, options) => {
    if (!sdk.isJSONRPCRequest(message)) {
      const sent = send(message, options);
      lastNotice = sent.catch(() => {});
      return sent;
    }
    awaited.set(message.id, message.method);
    // This is called once the stream has ended and cannot be resumed.
    const onRequestStreamEnd = () => awaited.has(message.id) && lose();
    return send(message, { ...options, onRequestStreamEnd });
  };
  transport.onmessage = (message, extra) => {
    if (!sdk.isJSONRPCResponse(message)) return deliver?.(message, extra);
    const method = awaited.get(message.id) ?? "";
    awaited.delete(message.id);
    deliver?.("result" in message ? { ...message, result: lenientResult(method, message.result) } : message);
  };
  client.onerror = (error) => {
    // The old transport's one stream is its session.
    if (error instanceof sdk.SseError) lose();
    // A stream that was cut for its size would only be cut again if it were resumed.
    if (error.cause instanceof ReplyTooLarge) lost.abort(error.cause);
  };

  return {
    client,
    isLost: () => lost.signal.aborted,
    /** The server has forgotten the session, so it did not run the request. Many say 400 for the protocol's 404. */
    isForgotten: (error: unknown) =>
      !!transport.sessionId && error instanceof sdk.SdkHttpError && [400, 404].includes(error.status),

    /** Runs requests until the signal aborts, of which the server is told, or the connection is lost. */
    async request<Result>(signal: AbortSignal, work: (options: RequestOptions) => Promise<Result>) {
      const ended = AbortSignal.any([signal, lost.signal]);
      try {
        // The signal has the time limit, so the client's own is put out of reach.
        return await work({ signal: ended, timeout: 2 ** 31 - 1 });
      } catch (error) {
        throw ended.aborted ? ended.reason : error;
      } finally {
        awaited.clear();
      }
    },

    /** Not waited for: a server that is slow to say goodbye must not hold up a task. */
    close(): void {
      // A cancellation that is on its way goes first.
      const goodbye = lastNotice.then(async () => {
        if (transport instanceof sdk.StreamableHTTPClientTransport) await transport.terminateSession();
      });
      void withDeadline(goodbyeMs, undefined, (late) => Promise.race([goodbye, once(late, "abort")]))
        .finally(() => client.close())
        .catch(() => {});
    },
  };
}
