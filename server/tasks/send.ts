import { isUniqueViolation } from "../core/database-errors";
import { BerthError } from "../core/errors";
import { continueTask } from "./continue-task";
import type { Engine, SendRequest } from "./engine";
import { findAliased, withTaskId } from "./find";
import { openTask } from "./open-task";
import type { Parts } from "./parts";
import { findFirstTask, marksOf } from "./retries";
import type { SendMark } from "./sql/commit-changes";
import type { Task } from "./task";

async function accept(parts: Parts, request: SendRequest, marks: SendMark[]): Promise<Task> {
  const { keyId, taskId, alias } = request;
  parts.runtime.admit(request.agent, request.message.parts, request.acceptedOutputModes ?? []);

  const target = taskId ?? (alias === undefined ? undefined : await findAliased(parts, keyId, alias));
  if (target === undefined) return openTask(parts, request, { marks });
  return withTaskId(parts, { keyId }, target, (id) => continueTask(parts, { id, keyId }, request, marks));
}

/** Nearly every send is new, so it is simply tried. Only one that collides or is refused is looked up as a retry. */
export async function send(parts: Parts, request: SendRequest, triesLeft = 3): ReturnType<Engine["send"]> {
  const marks = marksOf(request);
  try {
    return { task: await accept(parts, request, marks), replayed: false };
  } catch (error) {
    const collided = isUniqueViolation(error);
    if (!collided && !(error instanceof BerthError)) throw error;
    const first = await findFirstTask(parts, request, marks);
    if (first) return { task: first, replayed: true };
    // What it collided with was another message for the same alias, or marks that have been freed since.
    if (collided && triesLeft > 0) return send(parts, request, triesLeft - 1);
    throw error;
  }
}
