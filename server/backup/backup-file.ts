// A backup is gzipped JSON lines: the header, then for each table its name, its rows and `null`, and last the
// number of rows. The checksum of gzip finds a changed byte, and the last line a file that stops short.
import { createReadStream, createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline as pipe } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import split from "split2";
import { z } from "zod";
import { describeError, OperatorError } from "../core/errors";

export const format = { format: "berth-backup", formatVersion: 1 } as const;

const header = z.object({
  format: z.literal(format.format),
  formatVersion: z.number(),
  berthVersion: z.string(),
  createdAt: z.string(),
  /** The rows have the shape that these migrations give them. */
  migrations: z.array(z.string()),
  secretCheck: z.string(),
});

export type Header = z.infer<typeof header>;

interface TableRows {
  name: string;
  /** JSON objects. They stay text from one database to the other, since parsing would round a large amount. */
  rows: AsyncIterable<string>;
}

export interface Backup {
  header: Header;
  /** Read each table's rows to their end before asking for the next table. */
  tables: Iterable<TableRows> | AsyncIterable<TableRows>;
}

const isFileError = (error: unknown) => error instanceof Error && "syscall" in error;

/** The file appears whole or not at all. */
export async function saveBackup(file: string, { header, tables }: Backup): Promise<void> {
  async function* lines() {
    let count = 0;
    yield `${JSON.stringify(header)}\n`;
    for await (const { name, rows } of tables) {
      let text = `${JSON.stringify(name)}\n`;
      for await (const row of rows) {
        count++;
        text += `${row}\n`;
        // Each write to gzip is a trip to another thread.
        if (text.length < 2 ** 16) continue;
        yield text;
        text = "";
      }
      yield `${text}null\n`;
    }
    yield `${count}\n`;
  }

  const temporary = `${file}.partial`;
  try {
    await pipeline(lines, createGzip(), createWriteStream(temporary, { mode: 0o600, flush: true }));
    await rename(temporary, file);
  } catch (error) {
    await rm(temporary, { force: true });
    throw isFileError(error) ? new OperatorError(`Cannot write ${file}: ${describeError(error)}.`) : error;
  }
}

export async function openBackup(file: string): Promise<Backup> {
  const damaged = (why: string) => new OperatorError(`${file} is damaged, or is not a Berth backup: ${why}.`);
  // By default it would read sixteen rows ahead, however large they are.
  const splitter = split({ readableHighWaterMark: 1 });
  // Any stream's error also fails the last, where it is read.
  const stream = pipe(createReadStream(file), createGunzip({ chunkSize: 2 ** 20 }), splitter, () => {});
  const lines: AsyncIterator<string, undefined> = stream[Symbol.asyncIterator]();

  const nextOrEnd = () =>
    lines.next().catch((error) => {
      const why = describeError(error);
      throw isFileError(error) ? new OperatorError(`Cannot read ${file}: ${why}.`) : damaged(why);
    });

  async function nextLine(): Promise<string> {
    const { value } = await nextOrEnd();
    if (value === undefined) throw damaged("it ends early");
    return value;
  }

  async function nextValue(): Promise<unknown> {
    const line = await nextLine();
    try {
      return JSON.parse(line);
    } catch {
      throw damaged("a line is not JSON");
    }
  }

  let count = 0;
  async function* rows() {
    for (let line = await nextLine(); line !== "null"; line = await nextLine(), count++) yield line;
  }

  async function* tables() {
    let value = await nextValue();
    for (; typeof value === "string"; value = await nextValue()) yield { name: value, rows: rows() };
    // Only by reading on to the very end is the checksum checked.
    if (!(await nextOrEnd()).done || value !== count) throw damaged("its rows do not add up");
  }

  const first = await nextValue();
  const { formatVersion = 0 } = header.pick({ formatVersion: true }).safeParse(first).data ?? {};
  if (formatVersion > format.formatVersion) throw madeByNewerBerth();
  const { data } = header.safeParse(first);
  if (!data) throw damaged("it has no header");
  return { header: data, tables: tables() };
}

export const madeByNewerBerth = () =>
  new OperatorError("A newer Berth made this backup. Upgrade Berth to restore it.");
