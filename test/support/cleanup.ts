import type { ChildProcess } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const chores: (() => unknown)[] = [];

export const onCleanUp = (chore: () => unknown) => void chores.push(chore);

/** Undoes all that the helpers made, newest first. It runs after each test file; a script calls it itself. */
export async function cleanUp() {
  while (chores.length > 0) await chores.pop()?.();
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
