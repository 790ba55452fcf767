/** Where a stream's bytes come from. `next` never throws: an error is one more event, and the final one. */
export interface SseSource {
  next(): Promise<{ text: string; final: boolean }>;
  close(): void;
}

export const sseHeaders = {
  "content-type": "text/event-stream; charset=utf-8",
  // These two keep compression and nginx from holding events back.
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
};

const encoder = new TextEncoder();
const heartbeat = encoder.encode(": heartbeat\n\n");

/** An event is fetched only when the connection asks for more, so a slow reader holds one at most. */
export function sseResponse(
  events: SseSource,
  heartbeatSeconds: number,
  headers: Record<string, string>,
): Response {
  let canceled = false;
  let ended = false;
  let timer: NodeJS.Timeout | undefined;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      if (ended) {
        events.close();
        return controller.close();
      }
      if (heartbeatSeconds > 0) {
        const beat = () => controller.desiredSize === 0 && controller.enqueue(heartbeat);
        timer = setInterval(beat, heartbeatSeconds * 1000);
      }
      const { text, final } = await events.next();
      clearInterval(timer);
      if (canceled) return;
      controller.enqueue(encoder.encode(text));
      ended = final;
    },
    cancel() {
      canceled = true;
      clearInterval(timer);
      events.close();
    },
  };
  return new Response(new ReadableStream(source, { highWaterMark: 0 }), {
    headers: { ...sseHeaders, ...headers },
  });
}
