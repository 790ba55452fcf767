import type { Core } from "../core/core";
import { BerthError } from "../core/errors";
import { isLive } from "../signing/key-validity";
import type { Signing } from "../signing/signing";
import type { Engine } from "../tasks/engine";
import type { LoggedEvent } from "../tasks/events";
import { Fold } from "../tasks/fold";
import type { Task } from "../tasks/task";
import { attempt, findTarget, recordAttempt, type Target } from "./attempt";
import { tryAgainNow } from "./configs";
import { backOff } from "./leases";
import { advance, release, retire, type Claim } from "./outbox";
import type { Payload } from "./post";

/** What an event shows of its task, which may refer to files, and how that is written once they are loaded. */
export interface PayloadSource {
  shown: unknown;
  encode(whole: unknown): Payload;
}

/** Takes the task as of the event. Undefined when the dialect has nothing to say of it. */
export type EncodePayload = (dialect: string, task: Task, event: LoggedEvent) => PayloadSource | undefined;

export interface PushDeps extends Core {
  tasks: Engine;
  signing: Signing;
  encode: EncodePayload;
}

/** After this many events a config gives up its slot, and queues again. */
const eventsPerClaim = 50;

const cutShort = {
  error: "Berth stopped while it was sending this, so it may or may not have arrived.",
  durationMs: 0,
};

async function taskAt(
  { tasks }: PushDeps,
  target: Pick<Target, "workspaceId" | "taskId">,
  seq: number,
): Promise<Task> {
  const task = await tasks.get({ workspaceId: target.workspaceId }, target.taskId);
  return task.seq === seq ? task : tasks.asOf(task, seq);
}

/**
 * Delivers a claimed config's next events in order, until one fails. The cursor moves only after the endpoint has
 * answered, so a crash repeats an event and never skips one. Returns the task as of the last event that it
 * delivered, which as the next claim's `known` saves folding the log again.
 */
export async function deliver(
  deps: PushDeps,
  claim: Claim,
  { known, signal }: { known?: Task; signal: AbortSignal },
): Promise<Task | undefined> {
  const { db, tasks, config } = deps;
  async function held() {
    const target = await findTarget(deps, claim.id);
    return target?.lease === claim.lease ? target : undefined;
  }
  const start = await held();
  if (!start) return;

  const fold = new Fold(
    known?.seq === start.deliveredSeq ? known : await taskAt(deps, start, start.deliveredSeq),
  );
  const { task } = fold;
  let { interrupted } = claim;
  for (const event of await tasks.readLog(claim.taskId, start.deliveredSeq, eventsPerClaim)) {
    if (signal.aborted) break;
    fold.apply(event);
    const source = deps.encode(start.dialect, task, event);
    if (!source) continue;

    // Read again for each request: the config may have been changed or deleted, or its key revoked.
    const target = await held();
    if (!target) return;
    if (!isLive(target)) return void (await retire(db, claim));
    if (interrupted) await recordAttempt(deps, target, event.seq, cutShort);
    interrupted = false;

    const { value, release: letGo } = await tasks.files.load("reply", task.origin, source.shown, { signal });
    const sent = { seq: event.seq, payload: source.encode(value), signal };
    if (!(await attempt(deps, target, sent).finally(letGo)))
      return void (await backOff(db, "push_configs", claim, config.BERTH_PUSH_RETRY_SECONDS));
    await advance(db, claim, event.seq);
  }
  await advance(db, claim, task.seq);
  await release(db, claim);
  return task;
}

/** What the target is sent for an event, made again from the log. Undefined where it is sent nothing. */
export async function payloadAt(
  deps: PushDeps,
  target: Pick<Target, "workspaceId" | "taskId" | "dialect">,
  seq: number,
): Promise<Payload | undefined> {
  const { tasks, encode } = deps;
  const [event] = await tasks.readLog(target.taskId, seq - 1, 1);
  const source = event && encode(target.dialect, await taskAt(deps, target, seq), event);
  return source?.encode(await tasks.files.withContent(target.workspaceId, source.shown));
}

/** Sends an attempt's event again. One that is still undelivered goes through the queue, to keep the order. */
export async function redeliver(deps: PushDeps, workspaceId: string, attemptId: string): Promise<void> {
  const earlier = await deps.db.pushAttempt.findFirst({ where: { id: attemptId, workspaceId } });
  if (!earlier) throw new BerthError("not-found", "There is no such delivery.");
  const { seq, configId } = earlier;
  const target = await findTarget(deps, configId);
  if (!target) throw new BerthError("conflict", "The caller has deleted this webhook.");
  if (!isLive(target)) throw new BerthError("conflict", "This webhook's key is revoked or has expired.");
  if (seq > target.deliveredSeq) return void (await tryAgainNow(deps.db, configId));

  const payload = await payloadAt(deps, target, seq);
  if (!payload)
    throw new BerthError("conflict", "This webhook has changed to a version that has no such event.");
  await attempt(deps, target, { seq, payload });
}
