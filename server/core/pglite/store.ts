import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { QueryOptions, Transaction } from "@electric-sql/pglite";
import { isDiskFull } from "../database-errors";
import { describeError } from "../errors";
import type { Log } from "../log";
import { Backend, diskFull } from "./backend";
import { withQuickBytes } from "./bytes";
import { megabyte, Reserve } from "./reserve";
import { Room } from "./room";

/** Smaller statements always run: they are what ends turns, signs in, cancels and deletes. */
const largeBytes = megabyte / 4;
/** A start takes a second of CPU, also when it fails. */
const restartMs = 5000;

function sizeOf(value: unknown): number {
  if (Array.isArray(value)) return value.reduce((sum: number, each) => sum + sizeOf(each), 0);
  return typeof value === "string" || value instanceof Uint8Array ? value.length : 0;
}

/** Stores that 0.1.0 made have larger ones than new stores do. */
function segmentBytesOf(path: string): number {
  const segment = readdirSync(join(path, "pg_wal")).find((name) => /^[\dA-F]{24}$/.test(name)) ?? "";
  return statSync(join(path, "pg_wal", segment)).size;
}

/** PGlite, with what a PostgreSQL server has around it: checkpoints as the log grows, and a restart after a crash. */
export class Store {
  readonly room: Room;
  private readonly segmentBytes: number;
  private backend: Backend | undefined;
  private logsWholePages = true;
  private failedStart: { error: unknown; at: number } | undefined;
  private checkpointAt = 0;
  private queue: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  private constructor(
    private readonly path: string,
    private readonly log: Log,
  ) {
    this.segmentBytes = segmentBytesOf(path);
    this.room = new Room(new Reserve(dirname(path), this.segmentBytes));
  }

  static async open(path: string, log: Log): Promise<Store> {
    const store = new Store(path, log);
    store.room.refresh();
    await store.restart().catch(async (error) => {
      await store.close();
      throw error;
    });
    return store;
  }

  /** It has crashed, or could not start, for want of room. */
  get isDownForRoom(): boolean {
    return isDiskFull(this.backend?.crash ?? this.failedStart?.error);
  }

  query<Row>(sql: string, values?: unknown[], options?: QueryOptions) {
    return this.use(({ pg }) =>
      this.run(pg, values, () => pg.query<Row>(sql, values, withQuickBytes(options))),
    );
  }

  exec(script: string) {
    return this.use(({ pg }) => this.run(pg, [], () => pg.exec(script)));
  }

  transaction<Result>(work: (tx: Pick<Transaction, "query" | "rollback">) => Promise<Result>) {
    return this.use(({ pg }) =>
      pg.transaction((tx) =>
        work({
          query: (sql, values, options) =>
            this.run(tx, values, () => tx.query(sql, values, withQuickBytes(options))),
          // Prisma's adapter does not wait for this. It fails only after a crash, which has rolled all back.
          rollback: () => tx.rollback().catch(() => {}),
        }),
      ),
    );
  }

  /** Lets no other statement in between those of `work`. */
  alone<Result>(work: (pg: Pick<Transaction, "exec" | "query">) => Promise<Result>): Promise<Result> {
    return this.use(({ pg }) => work(pg));
  }

  close(): Promise<void> {
    return this.inTurn(async () => {
      this.isClosed = true;
      await this.backend?.close();
      this.room.reserve.close();
    });
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  private use<Result>(work: (backend: Backend) => Promise<Result>): Promise<Result> {
    return this.inTurn(async () => {
      if (this.isClosed) throw new Error("The embedded store is closed");
      const { backend } = this;
      if (!backend || backend.crash) return work(await this.restart());
      const hasWrongLog = this.logsWholePages === this.room.isTight && !backend.pg.isInTransaction();
      return work(hasWrongLog ? await this.restart() : backend);
    });
  }

  private async restart(): Promise<Backend> {
    const { backend, failedStart, room } = this;
    if (backend?.crash) {
      this.log.warn({ cause: describeError(backend.crash) }, "The embedded store is restarting");
      if (this.isDownForRoom) room.markShort();
    }
    this.backend = undefined;
    await backend?.close();
    if (failedStart && performance.now() - failedStart.at < restartMs) throw failedStart.error;

    this.logsWholePages = !room.isTight;
    try {
      this.backend = await Backend.start(this.path, this.settings(), {
        makeRoom: (need) => room.reserve.release(need),
        onLogged: (bytes) => (room.loggedBytes += bytes),
      });
    } catch (error) {
      this.failedStart = { error, at: performance.now() };
      throw error;
    }
    this.failedStart = undefined;
    return this.backend;
  }

  private settings(): Record<string, string> {
    const keptLog = `${Math.max(4, (2 * this.segmentBytes) / megabyte)}MB`;
    return {
      timezone: "UTC",
      // All of it is taken at once, and the system caches the files anyway.
      shared_buffers: "32MB",
      // With whole pages in the log, deleting a gigabyte needs a gigabyte of room. It is read only at a start.
      full_page_writes: this.logsWholePages ? "on" : "off",
      // A table that is rewritten then stays out of the log.
      wal_level: "minimal",
      max_wal_senders: "0",
      min_wal_size: keptLog,
      max_wal_size: keptLog,
      // PGlite's fallocate only makes a hole, which could not be filled later.
      file_extend_method: "write_zeros",
    };
  }

  private async run<Result>(on: Pick<Transaction, "exec">, values: unknown, run: () => Promise<Result>) {
    const bytes = sizeOf(values);
    if (bytes > largeBytes && !this.room.fitsStatement(bytes)) throw diskFull();
    const result = await run();
    if (this.isCheckpointDue()) await this.checkpoint(on);
    return result;
  }

  /** The less room there is, the sooner the log's files are used again. */
  private isCheckpointDue(): boolean {
    const bytes = this.room.loggedBytes - this.checkpointAt;
    return bytes >= 2 * megabyte && bytes >= Math.min(64 * megabyte, this.room.reserve.spareBytes() / 8);
  }

  private async checkpoint(on: Pick<Transaction, "exec">): Promise<void> {
    this.checkpointAt = this.room.loggedBytes;
    const isInTransaction = this.backend?.pg.isInTransaction();
    await on.exec("CHECKPOINT").catch((error) => {
      // Its failure undoes an open transaction, but not the statement that has just committed.
      if (isInTransaction) throw error;
      this.log.warn({ cause: describeError(error) }, "A checkpoint failed");
    });
  }
}
