import { propagation, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { isDatabaseAway } from "../../core/database-errors";
import { startLoop } from "../../core/loop";
import type { TaskChange } from "../change";
import type { EngineDeps } from "../deps";
import { afterEnd } from "../settle";
import { setLeases, type Lease } from "../sql/leases";
import type { Slot } from "./scheduler";
import { HandOver, runTurn } from "./turn";
import { LeaseLost, Writer } from "./writer";

export interface Worker {
  /** Each turn is handed over at its next boundary. One that reaches none in the grace period is left to recovery. */
  stop(graceSeconds: number): Promise<void>;
}

const tracer = trace.getTracer("berth");

/** Runs the turns that the scheduler claims, and keeps their leases alive. */
export function startWorker(deps: EngineDeps): Worker {
  const { db, log, replica, scheduler } = deps;
  /** Each turn has a signal of its own for the drain, since a shared one would keep all that ever listened to it. */
  const running = new Map<Writer, AbortController>();
  let handOver: HandOver | undefined;

  async function run(claim: TaskChange, slot: Slot): Promise<void> {
    const writer = new Writer(deps, claim);
    const drain = new AbortController();
    if (handOver) drain.abort(handOver);
    running.set(writer, drain);
    try {
      await afterEnd(deps, await runTurn({ deps, writer, slot, draining: drain.signal }));
    } catch (err) {
      if (err instanceof LeaseLost) return;
      // Upkeep takes over: it recovers a turn whose lease runs out, and settles an ended task's children.
      log[isDatabaseAway(err) ? "warn" : "error"](
        { err, taskId: writer.lease.id },
        "Could not finish a turn",
      );
    } finally {
      running.delete(writer);
      writer.close();
    }
  }

  scheduler.open((claim, slot) => {
    const { origin, turn, traceparent } = claim.task;
    const attributes = { "berth.task.id": origin.id, "berth.agent.id": origin.agentId, "berth.turn": turn };
    const parent = propagation.extract(ROOT_CONTEXT, { traceparent });
    return tracer.startActiveSpan("turn", { attributes }, parent, (span) =>
      run(claim, slot).finally(() => span.end()),
    );
  });

  const heartbeat = startLoop(
    { name: "heartbeat", everyMs: (replica.leaseSeconds * 1000) / 4, log },
    async () => {
      const leases = [...running.keys()].map(({ lease }) => lease);
      if (leases.length > 0) await setLeases(db, leases, replica.leaseSeconds);
    },
  );

  return {
    async stop(graceSeconds) {
      handOver = new HandOver();
      for (const drain of running.values()) drain.abort(handOver);

      const dropped: Lease[] = [];
      const grace = setInterval(() => {
        for (const writer of running.keys()) {
          // Work that lives elsewhere can be found again from any point. A write that hangs gets one more period.
          if (writer.task.reattachable && !writer.signal.aborted) writer.abort(handOver);
          else {
            dropped.push(writer.lease);
            writer.lose();
          }
        }
      }, graceSeconds * 1000);
      await scheduler.close();
      clearInterval(grace);
      await heartbeat.stop();
      if (dropped.length > 0) await setLeases(db, dropped, 0);
    },
  };
}
