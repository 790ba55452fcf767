import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { newStore, runBerth, tempDir, type TestSettings } from "./berth";

export const fixturesFolder = join(import.meta.dirname, "../fixtures/backups");

/** A backup from each release, oldest first, with the made-up secrets that go with it. */
export const fixtures = () =>
  readdirSync(fixturesFolder)
    .filter((name) => name.endsWith(".json"))
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((name) => ({
      version: name.replace(/\.json$/, ""),
      file: join(fixturesFolder, name.replace(/json$/, "backup")),
      ...JSON.parse(readFileSync(join(fixturesFolder, name), "utf8")),
    }));

export const backupText = (file: string) => gunzipSync(readFileSync(file)).toString();

/** Each table's rows, as sorted lines of JSON. */
export function tablesIn(file: string) {
  const tables: Record<string, string[]> = {};
  let rows: string[] = [];
  for (const line of backupText(file).split("\n").slice(1)) {
    if (line.startsWith('"')) rows = tables[JSON.parse(line)] = [];
    else if (line.startsWith("{")) rows.push(line);
  }
  Object.values(tables).forEach((each) => each.sort());
  return tables;
}

/** Runs a `berth` command that must succeed, and gives its JSON. */
export async function berthJson(args: string[], settings: TestSettings, input?: string) {
  const { code, stdout, stderr } = await runBerth([...args, "--json"], settings, input);
  if (code !== 0) throw new Error(`berth ${args[0]} exited with ${code}: ${stdout}${stderr}`);
  return JSON.parse(stdout);
}

export async function backUp(settings: TestSettings): Promise<string> {
  return (await berthJson(["backup", join(tempDir(), "store.backup")], settings)).file;
}

/** The settings of a fresh store that holds the fixture, whose tasks are kept however old it gets. */
export async function restored(fixture = fixtures().at(-1), store?: TestSettings) {
  const settings = {
    ...(store ?? (await newStore())),
    BERTH_SECRET: fixture.secret,
    BERTH_RETENTION_DAYS: 36_500,
    BERTH_PAUSE_DAYS: 36_500,
  };
  await berthJson(["restore", fixture.file], settings);
  return settings;
}

/** A key of the fixture, at the Berth that now holds it. */
export const keyAt = (url: string, { key, cardPath }) => ({ key, cardUrl: url + cardPath });
