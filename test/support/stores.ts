import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, rename } from "node:fs/promises";
import { join } from "node:path";
import { pino } from "pino";
import { buildEmptyStore } from "@/scripts/lib/build.mjs";
import { openEmbedded } from "@/server/core/embedded";
import { readMigrations } from "@/server/core/migrate";
import { packageRoot } from "@/server/core/package-root";
import { tempDir } from "./cleanup";
import { createDatabase } from "./postgres";

/** Environment variables, as an operator would set them. */
export type TestSettings = Record<string, string | number | undefined>;

const onPostgres = process.env.TEST_STORE === "postgres";

export const testSecret = "a secret that only the tests use, long enough";

/** A migrated data folder, kept between runs: copying one is several times quicker than making one. */
export async function embeddedTemplate() {
  await buildEmptyStore();
  const migrations = JSON.stringify(await readMigrations());
  const version = createHash("sha256").update(migrations).digest("hex").slice(0, 12);
  const path = join(packageRoot, "node_modules/.cache/berth", `store-${version}`);
  if (!existsSync(path)) {
    const temporary = `${path}.${process.pid}`;
    await (await openEmbedded(temporary, pino({ level: "silent" }))).close();
    await rename(temporary, path);
  }
  return path;
}

export async function newEmbeddedStore(): Promise<TestSettings> {
  const folder = tempDir();
  await cp(await embeddedTemplate(), folder, { recursive: true });
  return { BERTH_DATA_DIR: folder };
}

export async function newPostgresStore(serverUrl = process.env.TEST_POSTGRES_URL): Promise<TestSettings> {
  if (!serverUrl) throw new Error("Only the postgres project has a PostgreSQL of its own.");
  return { DATABASE_URL: await createDatabase(serverUrl), BERTH_SECRET: testSecret };
}

/** The settings of a fresh store, of the kind that this vitest project runs on. */
export const newStore = () => (onPostgres ? newPostgresStore() : newEmbeddedStore());

/** The same, with its tables made already. */
export async function newMigratedStore(): Promise<TestSettings> {
  if (!onPostgres) return newEmbeddedStore();
  const { TEST_POSTGRES_URL, TEST_POSTGRES_TEMPLATE } = process.env;
  return {
    DATABASE_URL: await createDatabase(TEST_POSTGRES_URL, TEST_POSTGRES_TEMPLATE),
    BERTH_SECRET: testSecret,
  };
}
