import { maxFrameChars } from "./recording";
import type { Recorder } from "./store";

export type Handler = (request: Request) => Response | Promise<Response>;

/**
 * Shows a body to the recorder as its reader pulls it, so a slow reader or a large body costs no more than usual.
 * The body is not touched before that: once it is, the server can no longer skip it to keep the connection.
 */
function tap(
  message: Request | Response,
  { onChunk, onEnd }: { onChunk(chunk: Uint8Array): void; onEnd(whole: boolean): void },
): ReadableStream<Uint8Array> {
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

/** Runs the handler with the request's body as the first frame, even where it is refused unread. */
async function handleTapped(recorder: Recorder, request: Request, handle: Handler): Promise<Response> {
  const { url, method, headers, signal } = request;
  if (method === "GET" || method === "HEAD") return handle(request);

  const decoder = new TextDecoder();
  let text: string | undefined = "";
  function onChunk(chunk: Uint8Array) {
    if (text !== undefined && text.length <= maxFrameChars) text += decoder.decode(chunk, { stream: true });
  }
  function onEnd(whole: boolean) {
    if (text !== undefined && (text || !whole)) recorder.frame("in", text, !whole);
    text = undefined;
  }
  const body = tap(request, { onChunk, onEnd });
  const tapped = new Request(url, { method, headers, signal, body, duplex: "half" } as RequestInit);
  const response = await handle(tapped);

  const isSmall = !headers.has("transfer-encoding") && Number(headers.get("content-length")) <= maxFrameChars;
  if (!tapped.bodyUsed && isSmall) {
    // A sender that stalls must not hold up its refusal.
    const patience = { signal: AbortSignal.timeout(1000), preventCancel: true };
    await body.pipeTo(new WritableStream(), patience).catch(() => {});
  }
  onEnd(false);
  return response;
}

/** Each server-sent event becomes a frame. Heartbeats, which are comments, are left out. */
function tapEvents(recorder: Recorder, response: Response): ReadableStream<Uint8Array> {
  const decoder = new TextDecoder();
  let rest = "";
  return tap(response, {
    onChunk(chunk) {
      const events = (rest + decoder.decode(chunk, { stream: true })).split("\n\n");
      rest = events.pop() ?? "";
      for (const event of events) if (!event.startsWith(":")) recorder.frame("out", event);
    },
    onEnd: () => recorder.end(),
  });
}

export async function recordHttp(recorder: Recorder, request: Request, handle: Handler): Promise<Response> {
  const response = await handleTapped(recorder, request, handle);
  const { status, headers } = response;
  recorder.reply(status, headers);
  if (headers.get("content-type")?.startsWith("text/event-stream"))
    return new Response(tapEvents(recorder, response), { status, headers });

  const text = await response.text();
  if (text) recorder.frame("out", text);
  recorder.end();
  return new Response(text || null, { status, headers });
}
