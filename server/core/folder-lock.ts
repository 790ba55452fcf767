import { createHash } from "node:crypto";
import { once } from "node:events";
import { realpath, rm } from "node:fs/promises";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { describeError, OperatorError } from "./errors";

/** The longest socket path that every Unix takes. */
const maxSocketPath = 100;

function socketPath(folder: string): string {
  const inside = join(folder, "lock");
  const name = `berth-${createHash("sha256").update(folder).digest("hex").slice(0, 24)}`;
  if (process.platform === "win32") return `\\\\.\\pipe\\${name}`;
  return Buffer.byteLength(inside) <= maxSocketPath ? inside : join(tmpdir(), name);
}

function isAnswered(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

type Answer = (question: string) => Promise<string>;

/** By data folder. */
const answers = new Map<string, Answer>();

/** Has this process, which holds the folder's lock, answer what `askHolder` asks. */
export const answerAsHolder = (folder: string, answer: Answer) => void answers.set(folder, answer);

/** Sends a text and reads the reply, which is empty if nobody holds the folder or its holder gives none. */
export async function askHolder(folder: string, question: string): Promise<string> {
  const socket = connect(socketPath(await realpath(folder)));
  socket.write(`${question}\n`);
  return text(socket).catch(() => "");
}

function reply(socket: Socket, answer: Answer | undefined): void {
  const hangUp = () => socket.destroy();
  if (!answer) return void hangUp();
  createInterface({ input: socket.unref().on("error", hangUp) })
    .on("error", hangUp)
    .once("line", (question) => answer(question).then((text) => socket.end(text), hangUp));
}

/**
 * Keeps a second process out of the folder, and returns the function that lets go.
 *
 * The lock is a listening socket rather than a file with a time-out: the kernel frees it the moment
 * its holder dies, and never while its holder is merely busy or suspended.
 */
export async function lockFolder(folder: string): Promise<() => void> {
  const path = socketPath(await realpath(folder));
  const inUse = new OperatorError(
    `The data folder ${folder} is in use by another Berth. Stop it, or set BERTH_DATA_DIR.`,
  );
  if (await isAnswered(path)) throw inUse;
  if (process.platform !== "win32") await rm(path, { force: true });

  const server = createServer((socket) => reply(socket, answers.get(folder))).unref();
  await once(server.listen(path), "listening").catch((error: NodeJS.ErrnoException) => {
    if (error.code === "EADDRINUSE") throw inUse;
    throw new OperatorError(`Cannot lock the data folder ${folder}: ${describeError(error)}.`);
  });
  return () => {
    answers.delete(folder);
    server.close();
  };
}
