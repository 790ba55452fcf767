import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import type { Part } from "@/lib/content";
import { charsetOf, excel, isTextual, mediaTypeOf, pdf, word } from "../media-types";
import { hasOldFormat, isFile, oldFormat, unreadable } from "./file";
import { readDocument } from "./read-document";
import type { Format } from "./reader/protocol";

const formats = new Map<string | undefined, Format>([
  [word, "Word"],
  [excel, "Excel"],
  [pdf, "PDF"],
]);

export const isTextFile = (part: Part) => isFile(part) && isTextual(mediaTypeOf(part) ?? "");

export const isOfficeFile = (part: Part) =>
  isFile(part) && ([word, excel].includes(mediaTypeOf(part) ?? "") || hasOldFormat(part));

const withLineFeeds = (text: string) => text.replace(/\r\n?/g, "\n");

const nameCharset =
  'Save it as UTF-8, or name its charset in the media type, as in "text/plain; charset=gb18030".';

/** The text of a text file, without a BOM and with `\n` for line ends. As in a browser, a BOM outranks the charset. */
export function decodeText(file: Part): string {
  const bytes = Buffer.from(file.raw ?? "", "base64");
  const charset = getBOMEncoding(bytes) ?? charsetOf(file.mediaType) ?? "UTF-8";
  let text: string;
  try {
    text = new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch (error) {
    const problem =
      error instanceof RangeError
        ? `declares the unknown charset ${charset}`
        : `is not valid ${charset.toUpperCase()}`;
    throw unreadable(file, `${problem}. ${nameCharset}`);
  }
  if (/\0[^\0]\0/.test(text))
    throw unreadable(file, `has zero bytes between its letters, as UTF-16 with no BOM has. ${nameCharset}`);
  return withLineFeeds(text);
}

/** The text of a file that has its bytes: a Word, Excel or PDF document, or a text file. */
export async function readText(file: Part, workspaceId: string, signal: AbortSignal): Promise<string> {
  if (hasOldFormat(file)) throw unreadable(file, oldFormat);
  const format = formats.get(mediaTypeOf(file));
  if (!format) return decodeText(file);
  if (!file.raw) throw unreadable(file, "is empty: it has 0 bytes. Attach it again.");
  return withLineFeeds(await readDocument(file, format, { workspaceId, signal }));
}
