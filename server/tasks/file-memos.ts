/** What a task remembers of its caller's files, so that each is fetched and read once. */
import { hash } from "node:crypto";
import { z } from "zod";
import type { Part } from "@/lib/content";
import { storedIn } from "../files/refs";
import type { TranscriptEntry, Note } from "./runtime";

const fileMemo = z.union([
  // The bytes of a file that came as a URL, which may have expired by the next step.
  z.object({ url: z.string(), file: z.custom<Part>() }),
  // The text of a Word or Excel file, by the digest of the part that brought it.
  z.object({ sha256: z.string(), text: z.string() }),
]);

export const isFileMemo = (entry: TranscriptEntry) => entry.kind === "memo" && entry.name === "file";

const digestOf = (part: Part) =>
  (storedIn(part).url ?? storedIn(part).raw)?.sha256 ?? hash("sha256", part.url ?? part.raw ?? "");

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

  add(entry: TranscriptEntry): void {
    if (entry.kind !== "memo" || !isFileMemo(entry)) return;
    // A module may have a memo of its own by this name.
    const { data: memo } = fileMemo.safeParse(entry.value);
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
export function withFilesAsRead(transcript: readonly TranscriptEntry[]): TranscriptEntry[] {
  const memos = new FileMemos();
  for (const entry of transcript) memos.add(entry);

  function asRead(sent: Part): Part {
    const file = memos.fileOf(sent) ?? sent;
    const text = memos.textOf(sent);
    if (text === undefined) return file;
    return { raw: Buffer.from(text).toString("base64"), filename: file.filename, mediaType: "text/plain" };
  }

  return transcript.flatMap((entry): TranscriptEntry[] => {
    if (entry.kind === "memo" && isFileMemo(entry) && fileMemo.safeParse(entry.value).success) return [];
    if (entry.kind !== "message") return [entry];
    return [{ ...entry, message: { ...entry.message, parts: entry.message.parts.map(asRead) } }];
  });
}
