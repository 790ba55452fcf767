// Packs a new embedded database into the zip file that is named, for a first start to unpack.
// Making one takes seconds and 700 MB, which Berth's own process would never give back.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, sep } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { zipSync } from "fflate";

const [file] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "berth-store-"));

function entryOf(path) {
  const name = path.replaceAll(sep, "/");
  const whole = join(folder, path);
  return statSync(whole).isDirectory() ? [`${name}/`, new Uint8Array()] : [name, readFileSync(whole)];
}

try {
  // The log's files are 16 MB each by default, which is too much to find on a disk that is nearly full.
  await (await PGlite.create(folder, { initDbStartParams: ["--wal-segsize=1"] })).close();
  const entries = readdirSync(folder, { recursive: true }).sort().map(entryOf);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, zipSync(Object.fromEntries(entries), { level: 1 }));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
