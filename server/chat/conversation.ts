/** What the page can do with one of its visitor's conversations. */
import type { ChatHistory } from "@/lib/chat";
import { fileResponse } from "../api/tasks/files";
import { storedSize } from "../files/refs";
import { BerthError } from "../core/errors";
import type { Engine } from "../tasks/engine";
import { findFile, showTask } from "./view";
import { findTask, type Visit } from "./visit";

const pageTasks = 30;

export async function readHistory(
  tasks: Engine,
  { call, contextId }: Visit,
  cursor?: string,
): Promise<ChatHistory> {
  const page = await tasks.list({
    keyId: call.caller.keyId,
    contextId,
    cursor,
    limit: pageTasks,
    sizeOf: ({ transcript }) => storedSize(transcript, ["text", "data", "url"]),
  });
  // Ids are in the order of their making.
  const inOrder = page.tasks.toSorted((a, b) => a.origin.id.localeCompare(b.origin.id));
  return { tasks: await Promise.all(inOrder.map((task) => showTask(tasks, task))), earlier: page.nextCursor };
}

/** An answer often ends just as it is stopped, and that is no error: the visitor gets it as it ended. */
export async function stopTask(tasks: Engine, visit: Visit, id: string) {
  const { origin } = await findTask(tasks, visit, id);
  const task = await tasks.cancel({ keyId: origin.keyId }, origin.id).catch((error: unknown) => {
    if (error instanceof BerthError && error.code === "task-not-cancelable")
      return findTask(tasks, visit, id);
    throw error;
  });
  return showTask(tasks, task);
}

export async function downloadFile(tasks: Engine, visit: Visit, id: string, fileId: string) {
  const task = await findTask(tasks, visit, id);
  const part = await findFile(tasks, task, fileId);
  if (!part) throw new BerthError("not-found", "The task has no such file.");
  return fileResponse(tasks, task.origin.workspaceId, part);
}
