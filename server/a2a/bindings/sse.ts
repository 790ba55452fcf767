import { toJsonLine } from "../../callers/http/json";
import type { SseSource } from "../../callers/http/sse";
import type { Frames } from "../dialects/method";

/** How a binding wraps a stream's results and its errors. */
export interface SseFormat {
  result(result: unknown): unknown;
  error(thrown: unknown): unknown;
}

export const errorEvent = (body: unknown) => `event: error\ndata: ${toJsonLine(body)}\n\n`;

export const asSse = (frames: Frames, format: SseFormat): SseSource => ({
  async next() {
    try {
      const { id, result, final } = await frames.next();
      return { text: `id: ${id}\ndata: ${toJsonLine(format.result(result))}\n\n`, final };
    } catch (error) {
      frames.close();
      return { text: errorEvent(format.error(error)), final: true };
    }
  },
  close: frames.close,
});
