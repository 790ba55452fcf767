/** A turn: steps, each held for and charged, until one of them ends or pauses the task. */
import { findVersion } from "../../agents/versions";
import { describeError } from "../../core/errors";
import { throughOutage } from "../../core/outage";
import type { TaskChange } from "../change";
import type { EngineDeps } from "../deps";
import { describeShortfall, fault, pausedAgain, unpaid } from "../refusals";
import { LimitReached, Unpaid } from "../runtime";
import { refundChildren } from "../settle";
import { finishTurn, setStatus, stop, voidStep, type Report } from "../transitions";
import { isWrittenOff } from "../view";
import type { Slot } from "./scheduler";
import { charge, Step } from "./step";
import { LeaseLost, type Writer } from "./writer";

/** The replica is stopping, and the turn has come to a point from which another can go on. */
export class HandOver extends Error {}

/** What a turn has from the worker that runs it. */
export interface Turn {
  deps: EngineDeps;
  writer: Writer;
  slot: Slot;
  /** Aborts, with a HandOver, when the replica begins to drain. */
  draining: AbortSignal;
  /** Its step is under way in a connector, and was another worker's until now. */
  isTakenOver: boolean;
}

/** Resolves with the turn's last write. Throws LeaseLost if the task was taken away first. */
export async function runTurn(turn: Turn): Promise<TaskChange> {
  const { deps, writer, draining } = turn;
  const { BERTH_MAX_STEPS: maxSteps, BERTH_MAX_RUN_SECONDS: maxSeconds } = deps.config;
  let step: Step | undefined;

  async function runSteps(): Promise<void> {
    const { origin, version } = writer.task;
    const agent = await throughOutage(() => findVersion(deps.db, origin.agentId, version), writer.signal);
    if (!agent) throw new Error("The agent has been deleted.");
    // Recovery may not have got to a lost turn's children yet, and this turn may need their money.
    const last = writer.task.turn - 1;
    if (isWrittenOff(writer.task, last))
      await throughOutage(() => refundChildren(deps, writer.task, last), writer.signal);
    if (turn.isTakenOver) await turn.slot.take(writer.signal);
    do {
      if (writer.task.steps >= maxSteps)
        throw new LimitReached(`The turn took ${maxSteps} steps without an end (BERTH_MAX_STEPS).`);
      if (step || !turn.isTakenOver) {
        draining.throwIfAborted();
        if (writer.task.inbox.length > 0) await writer.write(readInbox);
      }
      step = new Step(turn, agent);
      await step.run();
    } while (writer.task.outcome?.type === "continue");
  }

  const overtime = setTimeout(
    () =>
      writer.abort(
        new LimitReached(`The turn ran for more than ${maxSeconds} seconds (BERTH_MAX_RUN_SECONDS).`),
      ),
    Math.max(0, maxSeconds * 1000 - writer.task.ranMs),
  );
  try {
    await orAborted(runSteps(), writer.signal);
    return await writer.writeLast(finishTurn);
  } catch (error) {
    if (error instanceof LeaseLost) throw error;
    writer.abort(error);
    if (isFault(error)) deps.log.warn({ taskId: writer.lease.id, err: error }, "A turn failed");
    return await charge(deps, writer, step?.usage, (change, report) => endEarly(change, error, report));
  } finally {
    clearTimeout(overtime);
  }
}

const readInbox = (change: TaskChange) => change.add({ type: "read", count: change.task.inbox.length });

/** A turn stops when it is told to, even if its runtime ignores the signal. */
const orAborted = (work: Promise<void>, signal: AbortSignal) =>
  new Promise<void>((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    work.then(resolve, reject);
  });

const isFault = (error: unknown) => ![HandOver, Unpaid, LimitReached].some((kind) => error instanceof kind);

function endEarly(change: TaskChange, error: unknown, report: Report): void {
  // A step that has been charged for stands, whatever came after it.
  finishTurn(change);
  const { status, wasPaused, origin } = change.task;
  if (status.state !== "working") return;

  if (error instanceof HandOver) change.add({ type: "queued" });
  else if (error instanceof LimitReached) stop(change, { reason: "limit", text: error.message }, report);
  else if (!(error instanceof Unpaid)) stop(change, fault(describeError(error)), report);
  else if (!wasPaused || origin.parentId) stop(change, unpaid(error.shortfall), report);
  else {
    // The money looked enough when the pause ended. All that the task has done is kept for when it is.
    if (change.task.stepBytes > 0) voidStep(change);
    setStatus(change, "input-required", [{ text: `${describeShortfall(error.shortfall)} ${pausedAgain}` }]);
  }
}
