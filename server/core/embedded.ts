import { existsSync, statfsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { PrismaPGlite } from "pglite-prisma-adapter";
import type { Database } from "./database";
import { DiskFullError } from "./disk-full";
import { describeError, OperatorError } from "./errors";
import { PrismaClient } from "./generated/client";
import type { Log } from "./log";
import { startLoop } from "./loop";
import { migrate, type ScriptConnection } from "./migrate";
import { lockFolder } from "./folder-lock";

/** Builds the store aside and moves it in, so that a start cut short leaves no broken one. */
async function createStore(path: string): Promise<void> {
  const temporary = `${path}.new`;
  await rm(temporary, { recursive: true, force: true });
  await (await PGlite.create(temporary)).close();
  await rename(temporary, path);
}

export const storePath = (dataDir: string) => join(dataDir, "store");

/** Takes the folder, and opens the store in it as it is. */
export async function openStore(dataDir: string, log: Log): Promise<ScriptConnection & { store: PGlite }> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 }).catch((error) => {
    throw new OperatorError(`Cannot use ${dataDir} as BERTH_DATA_DIR: ${describeError(error)}.`);
  });
  const unlock = await lockFolder(dataDir);

  const path = storePath(dataDir);
  if (!existsSync(path)) {
    log.info("Creating the embedded database, which takes a few seconds this once");
    await createStore(path);
  }
  const store = await PGlite.create(path);
  await store.exec("SET timezone = 'UTC'");
  return {
    store,
    exec: (script) => store.exec(script),
    query: (sql, values) => store.query(sql, values),
    close: () => store.close().finally(unlock),
  };
}

export async function openEmbedded(dataDir: string, log: Log): Promise<Database> {
  const { store, ...connection } = await openStore(dataDir, log);
  await migrate(connection).catch(async (error) => {
    await connection.close();
    throw error;
  });

  const db = new PrismaClient({
    adapter: new PrismaPGlite(store),
    transactionOptions: { maxWait: 30_000, timeout: 30_000 },
  });
  // PGlite runs neither autovacuum nor the checkpointer.
  const upkeep = startLoop({ name: "vacuum", everyMs: 10 * 60_000, waitFirst: true, log }, async () => {
    await store.query("VACUUM (ANALYZE)");
    await store.query("CHECKPOINT");
  });

  function hasRoom(bytes = 0) {
    const { bavail, bsize } = statfsSync(dataDir);
    return bavail * bsize - bytes >= 32 * 2 ** 20;
  }

  return {
    db,
    hasRoom,
    ensureRoom(bytes) {
      if (!hasRoom(bytes)) throw new DiskFullError();
    },
    // There is no other process to hear from.
    listen() {},
    async close() {
      await upkeep.stop();
      await db.$disconnect();
      await connection.close();
    },
  };
}
