import { isUniqueViolation } from "../core/database-errors";
import { BerthError } from "../core/errors";
import { continueTask } from "./continue-task";
import type { Engine, SendRequest } from "./engine";
import { findAliased, withTaskId } from "./find";
import { findFirstTry, fingerprintIn, Overtaken } from "./history";
import { openTask } from "./open-task";
import type { EngineDeps } from "./deps";
import { findFirstTask, fingerprintsOf } from "./idempotency";
import type { Fingerprint } from "./sql/commit-changes";
import type { Task } from "./task";

async function accept(deps: EngineDeps, request: SendRequest, fingerprints: Fingerprint[]): Promise<Task> {
  const { keyId, taskId, alias } = request;
  deps.ensureRoom(0);
  deps.runtime.admit(request.agent, request.message.parts, request.acceptedOutputModes ?? []);

  const target = taskId ?? (alias === undefined ? undefined : await findAliased(deps, keyId, alias));
  if (target === undefined) return openTask(deps, request, { fingerprints });
  return withTaskId(deps, { keyId }, target, (id) =>
    continueTask(deps, { id, keyId }, request, fingerprints),
  );
}

/** Nearly every send is new, so it is simply tried. Only one that collides or is refused is looked up as a retry. */
export async function send(
  deps: EngineDeps,
  request: SendRequest,
  triesLeft = 3,
): ReturnType<Engine["send"]> {
  const { conversation, idempotencyKey } = request;
  if (conversation?.isRetry && idempotencyKey === undefined) {
    const first = await findFirstTask(deps, request, await findFirstTry(deps, conversation));
    if (first) return { task: first, replayed: true };
  }
  const fingerprints = fingerprintsOf(request);
  try {
    const all = conversation ? [...fingerprints, fingerprintIn(conversation)] : fingerprints;
    return { task: await accept(deps, request, all), replayed: false };
  } catch (error) {
    const collided = isUniqueViolation(error);
    if (!collided && !(error instanceof BerthError)) throw error;
    const first = await findFirstTask(deps, request, fingerprints);
    if (first) return { task: first, replayed: true };
    if (collided && conversation?.after) throw new Overtaken();
    // What it collided with was another message for the same alias, or fingerprints that have been freed since.
    if (collided && triesLeft > 0) return send(deps, request, triesLeft - 1);
    throw error;
  }
}
