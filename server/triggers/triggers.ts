/** The ways in that nobody attends: schedules and inbound webhooks. */
import { noSuch, type Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import type { Callers } from "../callers/callers";
import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import type { Loop } from "../core/loop";
import { startClock } from "./clock";
import { callOf, fire, Skip } from "./fire";
import { serveHook } from "./hooks";
import { readEvent } from "./read-event";
import { findRuns, newRun } from "./runs";
import { requireTrigger } from "./trigger";

/** A webhook acts on `sample` as on a body with no headers. */
async function runNow(callers: Callers, actor: Actor, id: string, sample: string) {
  const { db, config, runtimes } = callers;
  const trigger = await requireTrigger(db, actor, id);
  const { definition, agentId } = trigger;
  const call = await callOf(callers, trigger).catch((error: unknown) => {
    // A 401 would tell the owner that it is they who are signed out.
    throw error instanceof Skip ? new BerthError("conflict", error.message) : error;
  });
  const { inputModes } = runtimes.profile(call.caller.agent.spec, agentId);
  const parts =
    definition.kind === "schedule"
      ? [{ text: definition.message }]
      : await readEvent(Buffer.from(sample), new Headers(), {
          template: definition.template,
          inputModes,
          config,
        });

  const run = newRun(id, "manual");
  const alongside = (tx: Tx) => audit(tx, actor, "trigger.run", id, { name: definition.name, agentId });
  await fire(callers, call, trigger, { run, parts, alongside });
  const [shown] = await findRuns(db, { where: { id: run.id } });
  return shown ?? noSuch("trigger");
}

export function createTriggers(callers: Callers) {
  let clock: Loop | undefined;
  return {
    handle: (request: Request) => serveHook(callers, request),
    runNow: (actor: Actor, id: string, sample: string) => runNow(callers, actor, id, sample),
    startWorker: () => void (clock ??= startClock(callers)),
    close: async () => clock?.stop(),
  };
}

export type Triggers = ReturnType<typeof createTriggers>;
