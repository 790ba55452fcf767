import { isEnded } from "@/lib/task-state";
import { BerthError, invalid } from "../core/errors";
import type { SendRequest } from "./engine";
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
  if (Buffer.byteLength(JSON.stringify([...historyOf(task), message])) > config.BERTH_MAX_INPUT_BYTES) {
    const limit = `${config.BERTH_MAX_INPUT_BYTES} bytes (BERTH_MAX_INPUT_BYTES)`;
    throw new BerthError("too-large", `The messages of one task may not add up to more than ${limit}.`);
  }
}

/** The message answers a task that asked for input. In any other open state it is kept for the next step. */
export async function continueTask(
  deps: EngineDeps,
  ref: TaskRef,
  request: SendRequest,
  fingerprints?: Fingerprint[],
): Promise<Task | undefined> {
  const change = await deps.store.edit(
    ref,
    async (change, tx) => {
      finishTurn(change);
      ensureTakes(deps, change.task, request);
      change.add(messageEvent(request));
      if (change.task.status.state === "input-required") await unpause(tx, change);
    },
    { fingerprints, extraWrite: request.extraWrite },
  );
  return change?.task;
}
