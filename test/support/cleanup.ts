import type { ChildProcess } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const chores: (() => unknown)[] = [];

export const onCleanUp = (chore: () => unknown) => void chores.push(chore);

async function undoAllBut(count: number) {
  while (chores.length > count) await chores.pop()?.();
}

/** Undoes all that the helpers made, newest first. It runs after each test file; a script calls it itself. */
export const cleanUp = () => undoAllBut(0);

/** Gives a function that undoes only what is made from now on. */
export function cleanUpFromHere() {
  const count = chores.length;
  return () => undoAllBut(count);
}

export function tempDir() {
  const path = mkdtempSync(join(tmpdir(), "berth-test-"));
  onCleanUp(() => rm(path, { recursive: true, force: true, maxRetries: 5 }));
  return path;
}

const children = new Map<ChildProcess, NodeJS.Signals>();
process.on("exit", () => children.forEach((signal, child) => child.kill(signal)));

/** Sees to it that the child outlives neither the clean-up nor this process. Resolves when it has exited. */
export function adopt(child: ChildProcess, signal: NodeJS.Signals = "SIGKILL") {
  const exited = new Promise<{ code: number | null; signal: NodeJS.Signals | null }>((resolve) =>
    child.once("close", (code, signal) => {
      children.delete(child);
      resolve({ code, signal });
    }),
  );
  children.set(child, signal);
  onCleanUp(() => child.kill(signal) && exited);
  return exited;
}
