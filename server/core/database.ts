import type { Client } from "./client";
import type { Config } from "./config";
import type { Prisma, PrismaClient } from "./generated/client";
import type { Log } from "./log";
import type { ScriptConnection } from "./migrate";

export { Prisma } from "./generated/client";

export type Db = PrismaClient;
/** The client inside `$transaction`. On the embedded store, using the outer one there hangs. */
export type Tx = Prisma.TransactionClient;

export interface Database extends Client {
  /** Hears other processes' NOTIFYs on the channel. Some may be missed, so they can only ever wake. */
  listen(channel: string, onPayload: (payload: string) => void): void;
  /** False while the store's disk is too full for new work. Reads, deletions and running turns go on. */
  hasRoom(): boolean;
  /** Throws a `DiskFullError` unless there is room for new work that stores this much. It sets nothing aside. */
  ensureRoom(bytes: number): void;
  close(): Promise<void>;
}

/** Connects to PostgreSQL or opens the embedded store, and migrates it. */
export async function openDatabase(config: Config, log: Log): Promise<Database> {
  if (config.DATABASE_URL)
    return (await import("./postgres/open")).openPostgres(config.DATABASE_URL, config, log);
  return (await import("./embedded")).openEmbedded(config.BERTH_DATA_DIR, log);
}

/** One plain connection to either store, which is left unmigrated. With `readOnly`, a standby will do. */
export async function openConnection(
  config: Config,
  log: Log,
  options?: { readOnly?: boolean },
): Promise<ScriptConnection> {
  if (config.DATABASE_URL) return (await import("./postgres/open")).connectTo(config.DATABASE_URL, options);
  return (await import("./embedded")).openStore(config.BERTH_DATA_DIR, log);
}
