// The one file that reaches inside PGlite, which has no hooks for a full disk or a crash.
import { messages, PGlite, type Extension } from "@electric-sql/pglite";
import { pg_freespacemap } from "@electric-sql/pglite/contrib/pg_freespacemap";
import { diskFullState } from "../database-errors";
import type { Need } from "./reserve";

/** PostgreSQL's compiled module. */
interface Module {
  FS: { quit(): void };
  NODEFS: {
    node_ops: { mknod(...args: unknown[]): unknown };
    stream_ops: {
      write(file: { path: string }, bytes: Int8Array, offset: number, length: number, at: number): number;
    };
  };
  _PostgresMainLoopOnce(): void;
  _PostgresSendReadyForQueryIfNecessary(): void;
  stackSave(): number;
  stackRestore(pointer: number): void;
}

export interface Disk {
  /** Called when a write finds the disk full. True if it is worth trying again. */
  makeRoom(need: Need): boolean;
  onLogged(bytes: number): void;
}

/** ENOSPC and EDQUOT, as Emscripten numbers them. */
const noSpace = [51, 19];
/** The status with which the module leaves a statement that has failed in the ordinary way. */
const statementFailed = 100;

const isTable = /\/base\/(\d+\/[\d.]+|pgsql_tmp\/.*)$/;
const isLog = /\/pg_wal\/[\dA-F]{24}$/;

/** In PostgreSQL's own shape, which Prisma passes on. */
const failure = (code: string, message: string) =>
  Object.assign(new messages.DatabaseError(message, 0, "error"), { code, severity: "ERROR" });

export const diskFull = (): messages.DatabaseError =>
  failure(diskFullState, "The embedded store's disk is full");

/** One run of PGlite, from its start to its close or its crash. */
export class Backend {
  /** Set once it has crashed. From then on every statement throws this, and nothing more is written. */
  crash: Error | undefined;
  pg!: PGlite;
  private module: Module | undefined;
  private wasRefused = false;
  private lastWords: string | undefined;

  private constructor(private readonly disk: Disk) {}

  static async start(path: string, settings: Record<string, string>, disk: Disk): Promise<Backend> {
    const backend = new Backend(disk);
    const watcher: Extension = {
      name: "watcher",
      setup: async (_, options) => ({
        emscriptenOpts: { ...options, preRun: [...options.preRun, (it: Module) => backend.watchWrites(it)] },
      }),
    };
    const flags = Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    const { exitCode } = process;
    try {
      backend.pg = await PGlite.create(path, {
        startParams: [...PGlite.defaultStartParams, ...flags],
        extensions: { watcher, pg_freespacemap },
        onStderr(line) {
          backend.lastWords = /(?:PANIC|FATAL): +(.*)/.exec(line)?.[1] ?? backend.lastWords;
          return false;
        },
      });
    } catch (error) {
      backend.module?.FS.quit();
      // Emscripten takes its own failure for the whole program's.
      process.exitCode = exitCode;
      throw backend.wasRefused ? diskFull() : error;
    }
    backend.watchForCrash(backend.pg.Module as unknown as Module);
    return backend;
  }

  /** What a crashed one has in memory must not be written, so only its files are let go of. */
  async close(): Promise<void> {
    if (this.crash) this.module?.FS.quit();
    else await this.pg.close();
  }

  private watchWrites(module: Module): void {
    this.module = module;
    const { node_ops: nodes, stream_ops: files } = module.NODEFS;
    const [{ mknod }, { write }] = [nodes, files];
    let logEnd = { path: "", at: 0 };

    nodes.mknod = (...args) => this.withRoom("log", () => mknod(...args));
    files.write = (file, bytes, offset, length, at) => {
      const { path } = file;
      const need = isTable.test(path) ? "table" : "log";
      // A disk that fills in the middle of a write cuts it short, and only the next one fails.
      for (let done = 0; done < length;)
        done += this.withRoom(need, () => write(file, bytes, offset + done, length - done, at + done));
      if (isLog.test(path)) {
        this.disk.onLogged(path === logEnd.path ? at + length - logEnd.at : length);
        logEnd = { path, at: at + length };
      }
      return length;
    };
  }

  private withRoom<Result>(need: Need, write: () => Result): Result {
    for (;;) {
      try {
        return write();
      } catch (error) {
        if (!noSpace.includes((error as { errno: number }).errno)) throw error;
        if (this.disk.makeRoom(this.pg?.ready ? need : "start")) continue;
        this.wasRefused = true;
        throw error;
      }
    }
  }

  /**
   * PostgreSQL aborts when it cannot write its log. PGlite's loop swallows that and calls it again, for ever,
   * and without yielding. The only way out is for the functions that it calls outside its `try` to throw.
   */
  private watchForCrash(module: Module): void {
    const step = module._PostgresMainLoopOnce;
    module._PostgresMainLoopOnce = () => {
      this.wasRefused = false;
      try {
        step();
      } catch (error) {
        if ((error as { status?: number }).status === statementFailed) throw error;
        this.crash = this.wasRefused ? diskFull() : failure("57P02", "The embedded store has crashed");
        this.crash.cause = this.lastWords ?? error;
        module.stackSave =
          module.stackRestore =
          module._PostgresSendReadyForQueryIfNecessary =
            () => {
              throw this.crash;
            };
        throw error;
      }
    };
  }
}
