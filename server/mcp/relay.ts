import { escapeLineBreaks } from "../callers/http/json";
import { sseHeaders } from "../callers/http/sse";
import type { Exchange } from "./exchange";

/** From this revision on, a client takes an event with no data for the sake of its id. */
const takesEmptyEvents = "2025-11-25";

/**
 * Passes the SDK's response on, with an id on each event if the stream can be resumed. `done` is called once its
 * reader has taken all of it, or has left.
 */
export function relay(
  { call, client }: Exchange,
  { body, status, headers }: Response,
  nextEventId: (() => string) | undefined,
  done: () => void,
): Response {
  const isStream = !!headers.get("content-type")?.startsWith("text/event-stream");
  headers.set("cache-control", isStream ? sseHeaders["cache-control"] : "no-store");
  if (!body || call.signal.aborted) done();
  if (!body) return new Response(null, { status, headers });
  call.signal.addEventListener("abort", done);

  /** The SDK writes one event, or one comment, at a time. */
  function asEvent(chunk: Uint8Array): Buffer {
    const text = escapeLineBreaks(Buffer.from(chunk).toString());
    return Buffer.from(nextEventId && !text.startsWith(":") ? `id: ${nextEventId()}\n${text}` : text);
  }

  const reader = body.getReader();
  const source: UnderlyingDefaultSource<Uint8Array> = {
    start(controller) {
      if (isStream && nextEventId && client.revision >= takesEmptyEvents)
        controller.enqueue(asEvent(Buffer.from("retry: 1000\ndata: \n\n")));
    },
    async pull(controller) {
      const { value } = await reader.read();
      if (value) return controller.enqueue(isStream ? asEvent(value) : value);
      done();
      controller.close();
    },
    cancel(reason) {
      done();
      return reader.cancel(reason);
    },
  };
  return new Response(new ReadableStream(source, { highWaterMark: 0 }), { status, headers });
}
