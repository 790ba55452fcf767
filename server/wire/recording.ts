import type { WireFrame, WireRecord } from "@/lib/contracts/wire";
import { curlFor } from "./curl";
import { hintsFor } from "./hints";
import { maskHeaders, maskText } from "./mask";

export const maxFrameChars = 32_768;
const maxRecordChars = 131_072;
const maxFrames = 200;

export interface RequestHead extends Pick<WireRecord, "binding" | "method" | "url"> {
  kind?: WireRecord["kind"];
  headers: Iterable<[string, string]>;
}

/** Builds one record, masking each thing as it comes in. It keeps the first frames and the last, and counts the rest. */
export function startRecording({ kind = "call", binding, method, url, headers }: RequestHead) {
  const started = performance.now();
  const elapsed = () => Math.round(performance.now() - started);
  const record: WireRecord = {
    kind,
    binding,
    method: maskText(method).slice(0, 200),
    url: maskText(url).slice(0, 2000),
    requestHeaders: maskHeaders(headers),
    status: null,
    responseHeaders: {},
    frames: [],
    droppedFrames: 0,
    durationMs: null,
    hints: [],
    curl: null,
  };
  let chars = 0;

  return {
    /** `partial`: the text is only the start of the frame. */
    frame(direction: WireFrame["direction"], whole: string, partial = false): void {
      const text = maskText(whole.slice(0, maxFrameChars));
      if (record.frames.length >= maxFrames || chars > maxRecordChars) {
        record.frames.pop();
        record.droppedFrames++;
      }
      record.frames.push({
        direction,
        atMs: elapsed(),
        text,
        truncated: partial || whole.length > maxFrameChars,
      });
      chars += text.length;
    },
    reply(status: number, headers: Iterable<[string, string]> = []): void {
      record.status = status;
      record.responseHeaders = maskHeaders(headers);
    },
    end: () => void (record.durationMs ??= elapsed()),
    read: (): WireRecord => ({ ...record, hints: hintsFor(record), curl: curlFor(record) }),
  };
}
