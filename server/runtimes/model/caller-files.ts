import type { Part } from "@/lib/content";
import type { Core } from "../../core/core";
import { bytesMemo, FileMemos, textMemo } from "../../tasks/file-memos";
import type { Note, RuntimeEvent } from "../../tasks/runtime";
import {
  decodeText,
  fromDataUrl,
  isDataUrl,
  isFile,
  isOfficeFile,
  isTextFile,
  readText,
  UnreadableFile,
  withBytes,
} from "../files";
import { documentModes } from "../media-types";

export { isFileMemo } from "../../tasks/file-memos";

export const modelInputModes = [...documentModes, "image/png", "image/jpeg", "image/gif", "image/webp"];

/** A file that rejected its task is still in the context, where it must stop no later one. */
function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UnreadableFile) return undefined;
    throw error;
  }
}

function notRead({ filename, url }: Part): Part {
  const name = url === undefined || isDataUrl(url) ? filename : url;
  return { text: `[A file that could not be read${name ? `: ${name}` : ""}]` };
}

/** The files that a caller has sent in one task, each read once. */
export class CallerFiles {
  private readonly memos = new FileMemos();

  add(note: Note): void {
    this.memos.add(note);
  }

  /** The file as it was sent, with its bytes if it is a `data:` URL or one that has been fetched. */
  fetched(part: Part): Part {
    return this.memos.fileOf(part) ?? unlessUnreadable(() => fromDataUrl(part)) ?? part;
  }

  /** The part as a model is given it: text, data, or the bytes of a picture or a PDF. */
  forModel(sent: Part): Part {
    const part = this.fetched(sent);
    if (part.url !== undefined) return notRead(part);
    if (!isTextFile(part) && !isOfficeFile(part)) return part;
    const text = isTextFile(part) ? unlessUnreadable(() => decodeText(part)) : this.memos.textOf(sent);
    if (text === undefined) return notRead(part);
    const name = part.filename ? ` name=${JSON.stringify(part.filename)}` : "";
    return { text: `<file${name}>\n${text}\n</file>` };
  }

  /** Fetches each URL, since providers are never given a caller's, and reads each Word and Excel file. */
  async *read(
    core: Core,
    parts: readonly Part[],
    inputModes: readonly string[],
    signal: AbortSignal,
    workspaceId: string,
  ): AsyncGenerator<RuntimeEvent> {
    const limit = core.config.BERTH_MAX_INPUT_BYTES;
    let size = 0;
    function count(bytes: number): void {
      size += bytes;
      if (size > limit)
        throw new UnreadableFile(`The files come to more than ${limit} bytes (BERTH_MAX_INPUT_BYTES).`);
    }

    for (const part of parts.filter(isFile)) {
      const known = this.fetched(part);
      const file = await withBytes(core, known, inputModes, signal);
      if (part.url !== undefined) count(file.raw?.length ?? 0);
      if (part.url !== undefined && file !== known) {
        // What came with the message was checked as it was sent.
        if (isTextFile(file)) decodeText(file);
        yield this.remember(bytesMemo(part.url, file));
      }
      if (!isOfficeFile(file)) continue;

      const knownText = this.memos.textOf(part);
      const text = knownText ?? (await readText(file, workspaceId, signal));
      count(Buffer.byteLength(text));
      if (knownText === undefined) yield this.remember(textMemo(part, text));
    }
  }

  private remember(note: Note): RuntimeEvent {
    this.add(note);
    return { type: "note", note, input: true };
  }
}
