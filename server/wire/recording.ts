import { isUtf8 } from "node:buffer";
import type { WireFrame, WireRecord } from "@/lib/contracts/wire";
import { curlFor, type MaskedRequest } from "./curl";
import { hintsFor } from "./hints";
import { maskHeader, maskText, show } from "./mask";

export const maxFrameChars = 32_768;
const maxRecordChars = 131_072;
const maxFrames = 200;
const maxHeaders = 60;
/** Of the URL, and of a header's value. */
const maxLineChars = 2000;

export interface RequestHead extends Pick<WireRecord, "binding" | "method" | "url"> {
  kind?: WireRecord["kind"];
  headers: Iterable<[string, string]>;
}

const maskHeaders = (headers: Iterable<[string, string]>): MaskedRequest["headers"] =>
  Array.from(headers, ([given, value]) => {
    const name = show(maskText(given.toLowerCase()));
    return [name, maskHeader(name, value)];
  });

const showHeaders = (headers: MaskedRequest["headers"]) =>
  Object.fromEntries(
    headers.slice(0, maxHeaders).map(([name, value]) => [name, show(value).slice(0, maxLineChars)]),
  );

/** Builds one record, masking each thing as it comes in. It keeps the first frames and the last, and counts the rest. */
export function startRecording({ kind = "call", binding, method, url, headers }: RequestHead) {
  const started = performance.now();
  const elapsed = () => Math.round(performance.now() - started);
  const request: MaskedRequest = { method, url: maskText(url), headers: maskHeaders(headers) };
  const record: WireRecord = {
    kind,
    binding,
    method: show(maskText(method.slice(0, maxLineChars))).slice(0, 200),
    url: show(request.url).slice(0, maxLineChars),
    requestHeaders: showHeaders(request.headers),
    status: null,
    responseHeaders: {},
    frames: [],
    droppedFrames: 0,
    durationMs: null,
    hints: [],
    curl: binding === "http" ? curlFor(request) : null,
  };
  let chars = 0;

  return {
    /** `partial`: this is only the start of the frame. */
    frame(direction: WireFrame["direction"], sent: string | Buffer, partial = false): void {
      const encoding = typeof sent === "string" || partial || isUtf8(sent) ? undefined : "latin1";
      const whole = sent.toString(encoding);
      const truncated = partial || whole.length > maxFrameChars;
      const masked = maskText(whole.slice(0, maxFrameChars));
      const text = show(masked);
      if (binding === "http" && direction === "in")
        record.curl = truncated
          ? null
          : curlFor({ ...request, body: text ? { text: masked, encoding } : undefined });
      if (record.frames.length >= maxFrames || chars > maxRecordChars) {
        record.frames.pop();
        record.droppedFrames++;
      }
      record.frames.push({ direction, atMs: elapsed(), text, truncated, encoding });
      chars += text.length;
    },
    reply(status: number, headers: Iterable<[string, string]> = []): void {
      record.status = status;
      record.responseHeaders = showHeaders(maskHeaders(headers));
    },
    end: () => void (record.durationMs ??= elapsed()),
    read: (): WireRecord => ({ ...record, hints: hintsFor(record) }),
  };
}
