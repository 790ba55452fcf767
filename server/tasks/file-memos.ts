/** What a task remembers of its caller's files, so that each is fetched and read once. */
import { createHash } from "node:crypto";
import { z } from "zod";
import type { Part } from "@/lib/content";
import type { Moment, Note } from "./runtime";

const fileMemo = z.union([
  // The bytes of a file that came as a URL, which may have expired by the next step.
  z.object({ url: z.string(), file: z.custom<Part>() }),
  // The text of a Word or Excel file, by the digest of the part that brought it.
  z.object({ sha256: z.string(), text: z.string() }),
]);

export const isFileMemo = (moment: Moment) => moment.kind === "memo" && moment.name === "file";

const digestOf = ({ url, raw = "" }: Part) =>
  createHash("sha256")
    .update(url ?? raw)
    .digest("hex");

export const bytesMemo = (url: string, file: Part): Note => ({
  kind: "memo",
  name: "file",
  value: { url, file: { ...file } },
});

export const textMemo = (sent: Part, text: string): Note => ({
  kind: "memo",
  name: "file",
  value: { sha256: digestOf(sent), text },
});

export class FileMemos {
  private readonly files = new Map<string | undefined, Part>();
  private readonly texts = new Map<string, string>();

  add(moment: Moment): void {
    if (moment.kind !== "memo" || !isFileMemo(moment)) return;
    // A module may have a memo of its own by this name.
    const { data: memo } = fileMemo.safeParse(moment.value);
    if (memo && "url" in memo) this.files.set(memo.url, memo.file);
    else if (memo) this.texts.set(memo.sha256, memo.text);
  }

  fileOf(sent: Part): Part | undefined {
    return this.files.get(sent.url);
  }

  textOf(sent: Part): string | undefined {
    return this.texts.size === 0 ? undefined : this.texts.get(digestOf(sent));
  }
}

/** A shorter transcript that says the same to a model: each file stands there once, and a document as its text. */
export function withFilesAsRead(transcript: readonly Moment[]): Moment[] {
  const memos = new FileMemos();
  for (const moment of transcript) memos.add(moment);

  function asRead(sent: Part): Part {
    const file = memos.fileOf(sent) ?? sent;
    const text = memos.textOf(sent);
    if (text === undefined) return file;
    return { raw: Buffer.from(text).toString("base64"), filename: file.filename, mediaType: "text/plain" };
  }

  return transcript.flatMap((moment): Moment[] => {
    if (moment.kind === "memo" && isFileMemo(moment) && fileMemo.safeParse(moment.value).success) return [];
    if (moment.kind !== "message") return [moment];
    return [{ ...moment, message: { ...moment.message, parts: moment.message.parts.map(asRead) } }];
  });
}
