import type { Frames } from "../dialects/method";
import { toJsonLine } from "./json";

/** How a binding wraps a stream's results and its errors. */
export interface SseFormat {
  result(result: unknown): unknown;
  error(thrown: unknown): unknown;
}

export const sseHeaders = {
  "content-type": "text/event-stream; charset=utf-8",
  // These two keep compression and nginx from holding events back.
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
};

export const errorEvent = (body: unknown) => `event: error\ndata: ${toJsonLine(body)}\n\n`;

const encoder = new TextEncoder();
const heartbeat = encoder.encode(": heartbeat\n\n");

/** An event is fetched only when the connection asks for more, so a slow reader holds one at most. */
export function sseResponse(
  frames: Frames,
  format: SseFormat,
  heartbeatSeconds: number,
  headers: Record<string, string>,
): Response {
  let canceled = false;
  let ended = false;

  async function nextEvent(): Promise<{ text: string; final: boolean }> {
    try {
      const { id, result, final } = await frames.next();
      return { text: `id: ${id}\ndata: ${toJsonLine(format.result(result))}\n\n`, final };
    } catch (error) {
      frames.close();
      return { text: errorEvent(format.error(error)), final: true };
    }
  }

  let timer: NodeJS.Timeout | undefined;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      if (ended) {
        frames.close();
        return controller.close();
      }
      if (heartbeatSeconds > 0) {
        const beat = () => controller.desiredSize === 0 && controller.enqueue(heartbeat);
        timer = setInterval(beat, heartbeatSeconds * 1000);
      }
      const { text, final } = await nextEvent();
      clearInterval(timer);
      if (canceled) return;
      controller.enqueue(encoder.encode(text));
      ended = final;
    },
    cancel() {
      canceled = true;
      clearInterval(timer);
      frames.close();
    },
  };
  return new Response(new ReadableStream(source, { highWaterMark: 0 }), {
    headers: { ...sseHeaders, ...headers },
  });
}
