import { isEnded } from "@/lib/task-state";
import type { Tx } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import { extractFiles, storedSize } from "../files/refs";
import type { TaskChange } from "./change";
import type { SendRequest } from "./engine";
import { withFilesStored } from "./message-files";
import { messageEvent } from "./open-task";
import type { EngineDeps } from "./deps";
import type { Fingerprint } from "./sql/commit-changes";
import type { TaskRef } from "./sql/load-tasks";
import type { Task } from "./task";
import { finishTurn } from "./transitions";
import { unpause } from "./unpause";
import { historyOf } from "./view";

function ensureTakes({ config }: EngineDeps, task: Task, { contextId, message }: SendRequest): void {
  if (contextId !== undefined && contextId !== task.origin.contextId) {
    throw invalid("message.contextId", "Is not the context of that task");
  }
  if (isEnded(task.status.state)) {
    const advice = "Send the message with its contextId alone to start a new task in the same conversation.";
    throw new BerthError(
      "task-ended",
      `The task is ${task.status.state}, and takes no more messages. ${advice}`,
    );
  }
  const messages = [...historyOf(task), message];
  if (Buffer.byteLength(JSON.stringify(messages)) + storedSize(messages) > config.BERTH_MAX_INPUT_BYTES) {
    const limit = `${config.BERTH_MAX_INPUT_BYTES} bytes (BERTH_MAX_INPUT_BYTES)`;
    throw new BerthError("too-large", `The messages of one task may not add up to more than ${limit}.`);
  }
}

/** The message answers a task that asked for input. In any other open state it is kept for the next step. */
export async function continueTask(
  deps: EngineDeps,
  ref: TaskRef,
  sent: SendRequest,
  fingerprints?: Fingerprint[],
): Promise<Task | undefined> {
  const { value: message, contents } = extractFiles(sent.message);
  const request = { ...sent, message };
  async function addMessage(change: TaskChange, tx: Tx): Promise<void> {
    finishTurn(change);
    ensureTakes(deps, change.task, request);
    change.add(messageEvent(request));
    if (change.task.status.state === "input-required") await unpause(tx, change);
  }
  const change = await withFilesStored(deps, request, contents, (extraWrite) =>
    deps.store.edit(ref, addMessage, { fingerprints, extraWrite }),
  );
  return change?.task;
}
