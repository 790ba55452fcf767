/** Stores that a release really wrote, and was killed over, with tasks in every state. */
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { berthJson } from "./backups";
import { tempDir } from "./cleanup";
import { query } from "./postgres";
import { testSecret } from "./stores";

export const storesFolder = join(import.meta.dirname, "../fixtures/stores");

export const storedVersions = () => readdirSync(storesFolder).filter((name) => /^\d+\.\d+\.\d+$/.test(name));

/** What each runs with. Its tasks are kept however old they get. */
export const oldStoreSettings = {
  BERTH_SECRET: testSecret,
  BERTH_MODULES_DIR: join(storesFolder, "../modules"),
  BERTH_RETENTION_DAYS: 36_500,
  BERTH_PAUSE_DAYS: 36_500,
};

/** Bytes that every store was sent as a file, and a text as long. */
export const oldFile = Buffer.from(Array.from({ length: 100_000 }, (_, i) => (i * 7) % 256));
export const oldText = "A long line, with \u0000 and 😀 in it.\n".repeat(3000);

const unpacked = (version: string, name: string) =>
  brotliDecompressSync(readFileSync(join(storesFolder, version, `${name}.br`)));

export const factsOf = (version: string, kind: "embedded" | "postgres") =>
  JSON.parse(unpacked(version, `${kind}.json`).toString());

export function oldFolder(version: string) {
  const folder = tempDir();
  execFileSync("tar", ["-x", "-C", folder], { input: unpacked(version, "embedded.tar") });
  return { ...oldStoreSettings, BERTH_DATA_DIR: folder };
}

export async function oldDatabase(version: string, emptyDatabaseUrl: string) {
  await query(emptyDatabaseUrl, unpacked(version, "postgres.sql").toString());
  return { ...oldStoreSettings, DATABASE_URL: emptyDatabaseUrl };
}

/** The backup is of the PostgreSQL database. */
export async function oldBackup(version: string, emptyDatabaseUrl: string) {
  const settings = { ...oldStoreSettings, DATABASE_URL: emptyDatabaseUrl };
  await berthJson(["restore", join(storesFolder, version, "postgres.backup")], settings);
  return settings;
}

export async function timelineOf(api, id: string, cursor?: string) {
  const { items, nextCursor } = await api.getTimeline({ params: { id }, query: { cursor } });
  return nextCursor ? [...items, ...(await timelineOf(api, id, nextCursor))] : items;
}
