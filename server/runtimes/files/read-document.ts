/**
 * A document is read in a process of its own. A small file can unpack to gigabytes or keep a parser busy for
 * ever, and a worker thread would not do: its limits leave out buffers, and a failed allocation ends the server.
 */
import { fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Part } from "@/lib/content";
import { withDeadline } from "../../core/deadline";
import { oldFormat, unreadable } from "./file";
import type { Format, Job, Limits, Problem, Reply } from "./reader/protocol";

const defaultLimits: Limits = { unpackedMiB: 100, memoryMiB: 512, characters: 10_000_000, seconds: 30 };

const maxReaders = 4;
/** Fewer, so that one workspace's slow files hold up no other's. */
const maxReadersOfWorkspace = 2;

/** The workspace of each reader that is running. */
const readers: string[] = [];
const queue = new EventEmitter().setMaxListeners(0);

async function inTurn<Result>(workspaceId: string, signal: AbortSignal, read: () => Promise<Result>) {
  const hasRoom = () =>
    readers.length < maxReaders && readers.filter((id) => id === workspaceId).length < maxReadersOfWorkspace;
  while (!hasRoom()) await once(queue, "room", { signal });
  readers.push(workspaceId);
  try {
    return await read();
  } finally {
    readers.splice(readers.indexOf(workspaceId), 1);
    queue.emit("room");
  }
}

/** The build puts the reader, and the character maps that Chinese and Japanese PDFs need, beside the bundle. */
function findReader() {
  const here = dirname(fileURLToPath(import.meta.url));
  if (!import.meta.url.endsWith(".ts"))
    return { entry: join(here, "document-reader.js"), flags: [], cMaps: join(here, "cmaps") };
  const { resolve } = createRequire(import.meta.url);
  return {
    entry: join(here, "reader/main.ts"),
    flags: ["--import", pathToFileURL(resolve("tsx")).href],
    cMaps: join(dirname(resolve("pdfjs-dist/package.json")), "cmaps"),
  };
}

/** Ends only once the process is gone, so that no more run than are counted. */
function runReader(job: Omit<Job, "cMaps">, signal: AbortSignal): Promise<Reply> {
  signal.throwIfAborted();
  const { entry, flags, cMaps } = findReader();
  const reader = fork(entry, {
    // Below the limit on the whole process, so that garbage is collected before that is reached.
    execArgv: [...flags, `--max-old-space-size=${Math.floor(job.limits.memoryMiB * 0.7)}`],
    // What parses a stranger's file has no need of the server's secrets.
    env: {} as NodeJS.ProcessEnv,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    serialization: "advanced",
    killSignal: "SIGKILL",
    signal,
  });
  let reply: Reply | undefined;
  let errors = "";
  reader.stderr?.on("data", (chunk) => (errors = (errors + chunk).slice(0, 4000)));
  reader.on("error", (error) => (errors += error.message));
  reader.on("message", (message: Reply) => {
    reply = message;
    reader.kill("SIGKILL");
  });
  if (reader.connected) reader.send({ ...job, cMaps } satisfies Job);

  return new Promise((resolve, reject) => {
    reader.on("close", (_code, killedBy) => {
      if (reply) resolve(reply);
      else if (signal.aborted) reject(signal.reason);
      // By the watchdog, by V8 or by the kernel.
      else if (/out of memory|invalid size/i.test(errors) || killedBy === "SIGKILL")
        resolve({ problem: "memory" });
      else reject(new Error(`The document reader failed: ${errors}`));
    });
  });
}

function explain(problem: Problem, format: Format, limits: Limits): string {
  const inParts = "Send it in smaller parts.";
  return {
    damaged: `is damaged, or is no ${format} file. Save it again, and send the new copy.`,
    locked: "is locked with a password. Send a copy without one.",
    old: oldFormat,
    empty: "has no text. If it is a scan, run text recognition (OCR) on it first.",
    unpacked: `unpacks to more than the limit of ${limits.unpackedMiB} MiB. ${inParts}`,
    memory: `takes more than the limit of ${limits.memoryMiB} MiB of memory to read. ${inParts}`,
    characters: `has more than the limit of ${limits.characters} characters. ${inParts}`,
    time: `takes longer than the limit of ${limits.seconds} seconds to read. ${inParts}`,
  }[problem];
}

export async function readDocument(
  file: Part,
  format: Format,
  options: { workspaceId: string; signal: AbortSignal; limits?: Partial<Limits> },
): Promise<string> {
  const { workspaceId, signal } = options;
  const limits = { ...defaultLimits, ...options.limits };
  const reply = await inTurn(workspaceId, signal, () =>
    withDeadline(limits.seconds * 1000, signal, async (deadline): Promise<Reply> => {
      try {
        return await runReader({ format, bytes: Buffer.from(file.raw ?? "", "base64"), limits }, deadline);
      } catch (error) {
        if (signal.aborted || !deadline.aborted) throw error;
        return { problem: "time" };
      }
    }),
  );
  if ("problem" in reply) throw unreadable(file, explain(reply.problem, format, limits));
  return reply.text;
}
