import { existsSync, statfsSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { connectClient } from "./client";
import type { Database } from "./database";
import { isDiskFull } from "./database-errors";
import { DiskFullError, isNoSpace, reportRoom } from "./disk-full";
import { describeError, OperatorError } from "./errors";
import { lockFolder } from "./folder-lock";
import type { Log } from "./log";
import { migrate, type ScriptConnection } from "./migrate";
import { packageRoot } from "./package-root";
import { Adapter } from "./pglite/adapter";
import { diskFull } from "./pglite/backend";
import { megabyte } from "./pglite/reserve";
import { Store } from "./pglite/store";
import { startUpkeep } from "./pglite/upkeep";

/** The build makes it. */
const emptyStore = join(packageRoot, "prisma/empty-store/store.zip");
/** A new store with its tables. */
const newStoreBytes = 36 * megabyte;

/** Unpacks the store aside and moves it in, so that a start cut short leaves no broken one. */
async function createStore(path: string, log: Log): Promise<void> {
  const temporary = `${path}.new`;
  await rm(temporary, { recursive: true, force: true });
  const { bavail, bsize } = statfsSync(dirname(path));
  if (bavail * bsize < newStoreBytes) throw diskFull();

  log.info("Creating the embedded database");
  const { unzipSync } = await import("fflate");
  await mkdir(temporary, { mode: 0o700 });
  for (const [name, bytes] of Object.entries(unzipSync(await readFile(emptyStore)))) {
    const entry = join(temporary, name);
    await (name.endsWith("/") ? mkdir(entry, { mode: 0o700 }) : writeFile(entry, bytes, { mode: 0o600 }));
  }
  await rename(temporary, path);
}

export const storePath = (dataDir: string) => join(dataDir, "store");

const explained = (error: unknown, dataDir: string) =>
  isDiskFull(error) || isNoSpace(error)
    ? new OperatorError(`The disk of ${dataDir} is too full to open the store. Free some room on it.`)
    : error;

/** Takes the folder, and opens the store in it as it is. */
export async function openStore(dataDir: string, log: Log): Promise<ScriptConnection & { store: Store }> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 }).catch((error) => {
    throw new OperatorError(`Cannot use ${dataDir} as BERTH_DATA_DIR: ${describeError(error)}.`);
  });
  const unlock = await lockFolder(dataDir);

  const path = storePath(dataDir);
  try {
    if (!existsSync(path)) await createStore(path, log);
    const store = await Store.open(path, log);
    return {
      store,
      exec: (script) => store.exec(script),
      query: (sql, values) => store.query(sql, values),
      close: () => store.close().finally(unlock),
    };
  } catch (error) {
    unlock();
    throw explained(error, dataDir);
  }
}

export async function openEmbedded(dataDir: string, log: Log): Promise<Database> {
  const { store, ...connection } = await openStore(dataDir, log);
  await migrate(connection).catch(async (error) => {
    await connection.close();
    throw explained(error, dataDir);
  });

  const { db, queryDirectly } = await connectClient(new Adapter(store), 30_000);
  const hasRoom = () => !store.isDownForRoom && store.room.fitsNewWork(0);
  const loops = [...startUpkeep(store, log), reportRoom(`The disk of ${dataDir}`, hasRoom, log)];

  return {
    db,
    queryDirectly,
    // There is no other process to hear from.
    listen() {},
    hasRoom,
    ensureRoom(bytes) {
      if (!hasRoom()) throw new DiskFullError();
      if (bytes > 0 && !store.room.fitsNewWork(bytes))
        throw new DiskFullError(
          "The disk of Berth's database is too full for this much. Send less, or try again later.",
        );
    },
    async close() {
      await Promise.all(loops.map((loop) => loop.stop()));
      await db.$disconnect();
      await connection.close();
    },
  };
}
