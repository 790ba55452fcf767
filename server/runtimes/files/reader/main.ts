/** The process that reads one document. The server starts it, times it and ends it. */
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { unzipSync } from "fflate";
import type { Job, Problem, Reply } from "./protocol";

const MiB = 2 ** 20;

const readers = {
  Word: () => import("./word"),
  Excel: () => import("./excel"),
  PDF: () => import("./pdf"),
};

/** On a thread of its own, since a parser may never yield. It also ends a reader whose server has died. */
const watchdog = `
  const { maxBytes, server } = require("node:worker_threads").workerData;
  setInterval(() => {
    const isFull = process.memoryUsage.rss() > maxBytes;
    if (isFull) require("node:fs").writeSync(2, "out of memory");
    if (isFull || process.ppid !== server) process.kill(process.pid, "SIGKILL");
  }, 10);`;

/** Office keeps both its old formats and its encrypted files in this container, and not in a zip. */
const compoundFile = Buffer.from("d0cf11e0a1b11ae1", "hex");

/** The sizes are the zip's own word. One that lies is stopped by the limit on memory. */
function checkOfficeFile({ bytes, limits }: Job): Problem | undefined {
  if (bytes.subarray(0, compoundFile.length).equals(compoundFile))
    return bytes.includes("EncryptedPackage", 0, "utf16le") ? "locked" : "old";
  let size = 0;
  unzipSync(bytes, {
    filter({ originalSize }) {
      size += originalSize;
      return false;
    },
  });
  return size > limits.unpackedMiB * MiB ? "unpacked" : undefined;
}

async function read(job: Job): Promise<Reply> {
  // A library that does not load is the server's fault, and must not pass for a damaged file.
  const { extractText } = await readers[job.format]();
  // On a damaged file, the parsers also throw from callbacks that nothing awaits.
  process.on("uncaughtException", () => process.send?.({ problem: "damaged" } satisfies Reply));
  process.on("unhandledRejection", () => {});
  try {
    const problem = job.format === "PDF" ? undefined : checkOfficeFile(job);
    if (problem) return { problem };
    const text = await extractText(job);
    if (text.length > job.limits.characters) return { problem: "characters" };
    return text.trim() ? { text } : { problem: "empty" };
  } catch (error) {
    return { problem: error instanceof Error && error.name === "PasswordException" ? "locked" : "damaged" };
  }
}

// Ctrl-C and systemd signal every process of the server, which then still finishes its running steps.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});

const server = process.ppid;
process.once("message", async (job: Job) => {
  const workerData = { maxBytes: job.limits.memoryMiB * MiB, server };
  await once(new Worker(watchdog, { eval: true, execArgv: [], workerData }), "online");
  const reply = await read(job);
  process.send?.(reply);
});
