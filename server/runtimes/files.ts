import { posix } from "node:path";
import type { Part } from "@/lib/content";
import type { Core } from "../core/core";
import { BerthError, describeError } from "../core/errors";
import { isAmong, isTextual, mediaTypeOf } from "./media-types";

/** Something is wrong with a file that the caller sent, and the message tells them what. */
export class UnreadableFile extends Error {}

export const isFile = (part: Part) => part.raw !== undefined || part.url !== undefined;

export const isTextFile = (part: Part) => isFile(part) && isTextual(mediaTypeOf(part) ?? "");

const nameOf = ({ filename }: Part) => (filename ? `The file ${JSON.stringify(filename)}` : "The file");

/** The text of a file sent as bytes, without a BOM and with `\n` for line ends. */
export function decodeText(file: Part): string {
  const charset = /;\s*charset\s*=\s*"?([^";\s]+)/i.exec(file.mediaType ?? "")?.[1] ?? "UTF-8";
  try {
    const bytes = Buffer.from(file.raw ?? "", "base64");
    return new TextDecoder(charset, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (error) {
    const problem =
      error instanceof RangeError ? `declares the unknown charset ${charset}` : `is not valid ${charset}`;
    throw new UnreadableFile(
      `${nameOf(file)} ${problem}. Save it as UTF-8, or name its charset in the media type, as in "text/plain; charset=gb18030".`,
    );
  }
}

export function whyNotTaken(part: Part, inputModes: readonly string[]): string | undefined {
  const mediaType = mediaTypeOf(part);
  if (mediaType === undefined || isAmong(mediaType, inputModes)) return undefined;
  return `This agent does not take ${mediaType}. It takes ${inputModes.join(", ")}.`;
}

/** The file with its bytes, fetched if it came as a URL. */
export async function withBytes(
  { config, outbound }: Core,
  part: Part,
  inputModes: readonly string[],
  signal: AbortSignal,
): Promise<Part> {
  const { url, ...described } = part;
  if (url === undefined) return part;
  const fetch = outbound.fetcher({ timeoutMs: 60_000, maxBytes: config.BERTH_MAX_REQUEST_BYTES });
  let file: Part;
  try {
    const response = await fetch(url, { signal });
    if (!response.ok) {
      await response.body?.cancel();
      const note = response.headers.has("location") ? ", and redirects are not followed" : "";
      throw new BerthError("upstream", `Its server answered ${response.status}${note}.`);
    }
    file = {
      ...described,
      raw: Buffer.from(await response.arrayBuffer()).toString("base64"),
      filename: part.filename ?? (posix.basename(new URL(url).pathname) || undefined),
      mediaType: part.mediaType ?? response.headers.get("content-type") ?? undefined,
    };
  } catch (error) {
    signal.throwIfAborted();
    throw new UnreadableFile(`${nameOf(part)} could not be fetched from its URL: ${describeError(error)}`);
  }
  const refusal = whyNotTaken(file, inputModes);
  if (refusal) throw new UnreadableFile(refusal);
  return file;
}
