import { giveUsesTo } from "../files/uses";
import type { Content } from "../files/refs";
import type { EngineDeps } from "./deps";
import type { ExtraWrite, SendRequest } from "./engine";

/**
 * Stores a message's files, and then has `commit` store the message with the write that ties them to its task.
 * Where that does not happen, they are given up again.
 */
export async function withFilesStored<Result>(
  { files, ensureRoom }: EngineDeps,
  { agent, extraWrite }: SendRequest,
  contents: Content[],
  commit: (extraWrite: ExtraWrite | undefined) => Promise<Result>,
): Promise<Result> {
  if (contents.length === 0) return commit(extraWrite);
  ensureRoom(contents.reduce((sum, { bytes }) => sum + bytes.length, 0));
  const useIds = await files.put(agent.workspaceId, contents);
  try {
    return await commit(async (tx, task) => {
      await giveUsesTo(tx, useIds, task.origin.id);
      await extraWrite?.(tx, task);
    });
  } finally {
    await files.discard(useIds);
  }
}
