import type { WireFrame } from "@/lib/contracts/wire";
import { maxFrameChars } from "./recording";
import type { Recorder } from "./store";

export type Handler = (request: Request) => Response | Promise<Response>;

interface Listener {
  onChunk(chunk: Uint8Array): void;
  onEnd(whole: boolean): void;
}

/**
 * Shows a body to the recorder as its reader pulls it, so a slow reader or a large body costs no more than usual.
 * The body is not touched before that: once it is, the server can no longer skip it to keep the connection.
 */
function tap(message: Request | Response, { onChunk, onEnd }: Listener): ReadableStream<Uint8Array> {
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  const open = () => (reader ??= message.body?.getReader());
  return new ReadableStream(
    {
      async pull(controller) {
        const next = await open()
          ?.read()
          .catch((error) => {
            onEnd(false);
            throw error;
          });
        if (!next?.value) {
          onEnd(true);
          return controller.close();
        }
        onChunk(next.value);
        controller.enqueue(next.value);
      },
      cancel(reason) {
        onEnd(false);
        return open()?.cancel(reason);
      },
    },
    { highWaterMark: 0 },
  );
}

/** In UTF-8 a character of a string takes three bytes at most. */
const maxFrameBytes = maxFrameChars * 3;

/** Makes one frame of a body, of which it holds only the start. */
function asOneFrame(recorder: Recorder, direction: WireFrame["direction"]): Listener {
  const kept: Buffer[] = [];
  let bytes = 0;
  let ended = false;
  return {
    onChunk(chunk) {
      if (bytes < maxFrameBytes) kept.push(Buffer.from(chunk.subarray(0, maxFrameBytes - bytes)));
      bytes += chunk.length;
    },
    onEnd(whole) {
      if (!ended && (bytes > 0 || !whole))
        recorder.frame(direction, Buffer.concat(kept), !whole || bytes > maxFrameBytes);
      ended = true;
    },
  };
}

/** Makes a frame of each server-sent event. Heartbeats, which are comments, are left out. */
function asEvents(recorder: Recorder): Listener {
  const decoder = new TextDecoder();
  let rest = "";
  return {
    onChunk(chunk) {
      const events = (rest + decoder.decode(chunk, { stream: true })).split("\n\n");
      rest = events.pop() ?? "";
      // Of a long event it holds the start, and the last character, which may be half of the event's end.
      if (rest.length > maxFrameChars) rest = rest.slice(0, maxFrameChars + 1) + rest.slice(-1);
      for (const event of events) if (!event.startsWith(":")) recorder.frame("out", event);
    },
    onEnd() {},
  };
}

/** Runs the handler with the request's body as the first frame, even where it is refused unread. */
async function handleTapped(recorder: Recorder, request: Request, handle: Handler): Promise<Response> {
  const { url, method, headers, signal } = request;
  if (method === "GET" || method === "HEAD") return handle(request);

  const frame = asOneFrame(recorder, "in");
  const body = tap(request, frame);
  const tapped = new Request(url, { method, headers, signal, body, duplex: "half" } as RequestInit);
  const response = await handle(tapped);

  const isSmall = !headers.has("transfer-encoding") && Number(headers.get("content-length")) <= maxFrameChars;
  if (!tapped.bodyUsed && isSmall) {
    // A sender that stalls must not hold up its refusal.
    const patience = { signal: AbortSignal.timeout(1000), preventCancel: true };
    await body.pipeTo(new WritableStream(), patience).catch(() => {});
  }
  frame.onEnd(false);
  return response;
}

export async function recordHttp(recorder: Recorder, request: Request, handle: Handler): Promise<Response> {
  const response = await handleTapped(recorder, request, handle);
  const { status, headers } = response;
  recorder.reply(status, headers);
  if (!response.body || request.method === "HEAD") {
    recorder.end();
    return response;
  }

  const streams = headers.get("content-type")?.startsWith("text/event-stream");
  const frames = streams ? asEvents(recorder) : asOneFrame(recorder, "out");
  function onEnd(whole: boolean) {
    frames.onEnd(whole);
    recorder.end();
  }
  // The reply to a caller that has left may never be read.
  if (request.signal.aborted) onEnd(false);
  return new Response(tap(response, { ...frames, onEnd }), { status, headers });
}
