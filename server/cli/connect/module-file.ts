/** A module's file as a connector's program. Each load has a thread of its own, and so imports everything afresh. */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { Worker } from "node:worker_threads";
import { parse } from "../../core/errors";
import { code } from "../../runtimes/connected/protocol";
import { describeThrown } from "../../runtimes/module/locate";
import type { RunStart } from "../../runtimes/module/protocol";
import { note } from "../output";
import type { FromThread, ToThread } from "./module-thread";
import type { Listener, Program, Running } from "./program";

const loadSeconds = 60;
/** How long a retired thread has for the clean-up of its last run. */
const lingerMs = 5000;

class Thread {
  isAlive = true;
  readonly loaded: Promise<Extract<FromThread, { type: "loaded" }>>;
  private readonly worker: Worker;
  private readonly listeners = new Map<number, Listener>();
  private lastId = 0;
  private isRetired = false;

  constructor(file: string) {
    // The build puts it beside the bundle.
    this.worker = new Worker(new URL("module-thread.js", import.meta.url), { workerData: file });
    this.loaded = new Promise((resolve, reject) => {
      let cause: string | undefined;
      const end = (why: string) => {
        cause ??= why;
        void this.worker.terminate();
      };
      const impatience = setTimeout(
        () => end(`It did not load within ${loadSeconds} seconds.`),
        loadSeconds * 1000,
      );
      this.worker.on("message", (message: FromThread) => {
        if (message.type === "said") return this.listeners.get(message.id)?.hear(message.said);
        clearTimeout(impatience);
        return message.type === "loaded" ? resolve(message) : end(message.error);
      });
      this.worker.on("error", (error) => end(describeThrown(error, file)));
      this.worker.on("exit", (exitCode) => {
        clearTimeout(impatience);
        this.isAlive = false;
        cause ??= `It exited with the code ${exitCode}.`;
        reject(new Error(cause));
        if (this.listeners.size > 0) note(`The module crashed: ${cause}`);
        for (const listener of this.listeners.values()) listener.crashed();
      });
    });
    // One that replaces a crashed thread is not waited for: if it fails too, its runs crash.
    this.loaded.catch(() => {});
  }

  start(start: RunStart, listener: Listener): Running {
    const id = ++this.lastId;
    const post = (message: ToThread) => this.worker.postMessage(message);
    this.listeners.set(id, listener);
    post({ type: "start", id, start, leaseSeconds: listener.leaseSeconds });
    return {
      receive: (answer) => post({ type: "answer", id, answer }),
      stop: () => {
        post({ type: "stop", id });
        this.listeners.delete(id);
        if (this.isRetired) this.retire();
      },
    };
  }

  retire(): void {
    this.isRetired = true;
    if (this.listeners.size === 0) setTimeout(() => void this.worker.terminate(), lingerMs).unref();
  }
}

/** Throws what is wrong with the file, with the author's line where that is known. */
export async function loadModuleFile(given: string): Promise<Program> {
  const file = resolve(given);
  if (!existsSync(file))
    throw new Error("There is no such file. Give a module's file, or an A2A server's URL.");
  let thread = new Thread(file);
  try {
    const { profile, files } = await thread.loaded;
    const digest = createHash("sha256");
    // A file that a source map names need not exist.
    for (const path of files) digest.update(await readFile(path).catch(() => ""));
    const version = digest.digest("hex").slice(0, 12);
    return {
      code: parse(code, { kind: "module", source: basename(file).slice(-200), version, profile }),
      files,
      start: (start, listener) =>
        (thread = thread.isAlive ? thread : new Thread(file)).start(start, listener),
      retire: () => thread.retire(),
    };
  } catch (error) {
    thread.retire();
    throw error;
  }
}
