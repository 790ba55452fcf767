import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { findProgram } from "@/scripts/lib/programs.mjs";

/** The text, with whatever it holds as hex or base64, however that is aligned or nested. */
function decodings(text: string, depth = 2): string[] {
  if (depth === 0) return [text];
  const hex = (text.match(/(?<=\\x)[\da-f]+/g) ?? []).map((run) => Buffer.from(run, "hex"));
  const base64 = (text.match(/[\w+/-]{12,}/g) ?? []).flatMap((run) =>
    [0, 1, 2, 3].map((skip) => Buffer.from(run.slice(skip), "base64")),
  );
  return [text, ...[...hex, ...base64].flatMap((bytes) => decodings(bytes.toString("latin1"), depth - 1))];
}

/** The tables in which pg_dump finds the word, in any letter case, with encrypted columns opened. */
export async function tablesHolding(word: string, { settings, services }): Promise<string[]> {
  const program = join(findProgram("postgres"), "../pg_dump");
  const { stdout } = await promisify(execFile)(program, ["--data-only", settings.DATABASE_URL], {
    maxBuffer: 2 ** 28,
  });
  const tables = [...stdout.matchAll(/^COPY public\."?(\w+)"? \((.*)\) FROM stdin;\n([^]*?)^\\\.$/gm)];
  if (tables.length === 0) throw new Error("The dump has no tables.");

  const holding = tables.filter(([, , columns, rows]) => {
    const isSealed = columns.split(", ").map((name) => name.startsWith("sealed_"));
    const values = rows
      .split("\n")
      .flatMap((row) =>
        row
          .split("\t")
          .map((value, i) => (isSealed[i] && value !== "\\N" ? services.secrets.open(value) : value)),
      );
    return values
      .flatMap((value) => decodings(value))
      .some((text) => text.toLowerCase().includes(word.toLowerCase()));
  });
  return holding.map(([, name]) => name).sort();
}
