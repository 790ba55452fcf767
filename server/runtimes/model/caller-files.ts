import { z } from "zod";
import type { Part } from "@/lib/content";
import type { Core } from "../../core/core";
import type { Moment, Note, RuntimeEvent } from "../../tasks/runtime";
import { decodeText, isTextFile, UnreadableFile, withBytes } from "../files";

const images = ["image/png", "image/jpeg", "image/gif", "image/webp"];
export const modelInputModes = ["text/plain", "text/*", "application/json", "application/pdf", ...images];

/** The bytes of a file that came as a URL, which may have expired by the next step. */
const fetchedFile = z.object({ url: z.string(), file: z.custom<Part>() });

export const isFileMemo = (moment: Moment) => moment.kind === "memo" && moment.name === "file";

/** The files that a caller has sent in one task, each read once. */
export class CallerFiles {
  private readonly byUrl = new Map<string, Part>();

  add(note: Note): void {
    if (note.kind !== "memo" || note.name !== "file") return;
    const { url, file } = fetchedFile.parse(note.value);
    this.byUrl.set(url, file);
  }

  /** The part with its bytes, if it is a URL that has been fetched. */
  fetched(part: Part): Part {
    return (part.url !== undefined && this.byUrl.get(part.url)) || part;
  }

  /** The part as a model is given it: text, data, or the bytes of a picture or a PDF. */
  forModel(sent: Part): Part {
    const part = this.fetched(sent);
    if (part.url !== undefined) return { text: `[A file that could not be read: ${part.url}]` };
    if (!isTextFile(part)) return part;
    const name = part.filename ? ` name=${JSON.stringify(part.filename)}` : "";
    return { text: `<file${name}>\n${decodeText(part)}\n</file>` };
  }

  /** Fetches each file that came as a URL. Providers are given bytes, and never a caller's URL. */
  async *read(
    core: Core,
    parts: readonly Part[],
    inputModes: readonly string[],
    signal: AbortSignal,
  ): AsyncGenerator<RuntimeEvent> {
    const limit = core.config.BERTH_MAX_INPUT_BYTES;
    let size = 0;
    for (const part of parts) {
      if (part.url === undefined) continue;
      const known = this.fetched(part);
      const file = await withBytes(core, known, inputModes, signal);
      size += file.raw?.length ?? 0;
      if (file === known) continue;

      if (size > limit)
        throw new UnreadableFile(`The files come to more than ${limit} bytes (BERTH_MAX_INPUT_BYTES).`);
      // Before it is kept, or it would stop every later task of the context as well.
      if (isTextFile(file)) decodeText(file);
      const note: Note = { kind: "memo", name: "file", value: { url: part.url, file: { ...file } } };
      this.add(note);
      yield { type: "note", note };
    }
  }
}
