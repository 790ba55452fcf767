/** The meter for work that is done outside Berth, which would take a refusal for a fault of its own. */
import type { AgentVersion } from "../agents/agent-version";
import { withDeadline } from "../core/deadline";
import type { EngineDeps } from "./deps";
import { meterOfTurn, TurnOver } from "./meter";
import { unpaid } from "./refusals";
import { LimitReached, Unpaid, type Meter } from "./runtime";
import { afterEnd } from "./settle";
import type { Task } from "./task";
import { finishTurn, stop, type Stop } from "./transitions";

const isInTurn = ({ status, turn }: Task, wanted: number) => status.state === "working" && turn === wanted;

async function stopTurn(deps: EngineDeps, { origin, turn }: Task, why: Stop): Promise<void> {
  const change = await deps.store.edit({ id: origin.id }, (change) => {
    finishTurn(change);
    if (isInTurn(change.task, turn)) stop(change, why);
  });
  if (change?.events.length) await afterEnd(deps, change);
}

/** Whether one of the calls that are under way ends in time. One whose replica died never does. */
const outwaitCall = ({ config, reader }: EngineDeps, task: Task, left: AbortSignal) =>
  withDeadline(config.BERTH_MODEL_IDLE_SECONDS * 1000, left, async (signal) => {
    for await (const { event } of reader.follow(task, signal)) if (event.type === "charged") return true;
    left.throwIfAborted();
    return false;
  });

/**
 * A call that the budget, the cap or a limit does not allow stops the task, with that as its reason. Holds are far
 * larger than charges, so first it waits for the calls beside it to give theirs back.
 */
export function outsideMeter(deps: EngineDeps, task: Task, agent: AgentVersion, signal: AbortSignal): Meter {
  const meter = meterOfTurn(deps, task, agent);
  let rowsSeen: number | undefined;

  async function mayFitNow(): Promise<boolean> {
    const now = await deps.store.load({ id: task.origin.id });
    if (!now || !isInTurn(now, task.turn)) throw new TurnOver();
    const { calls = {}, entries } = now.account;
    if (Object.keys(calls).length > 0) return outwaitCall(deps, now, signal);
    // A call may have ended between the refusal and this look.
    const hasChanged = entries.length !== rowsSeen;
    rowsSeen = entries.length;
    return hasChanged;
  }

  return {
    async begin(call) {
      for (;;) {
        try {
          return await meter.begin(call);
        } catch (error) {
          if (error instanceof Unpaid && (await mayFitNow())) continue;
          if (error instanceof Unpaid) await stopTurn(deps, task, unpaid(error.shortfall));
          if (error instanceof LimitReached)
            await stopTurn(deps, task, { reason: "limit", text: error.message });
          throw error;
        }
      }
    },
  };
}
