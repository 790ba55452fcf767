import { propagation, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { isDatabaseAway } from "../../core/database-errors";
import { startLoop } from "../../core/loop";
import type { TaskChange } from "../change";
import type { EngineDeps } from "../deps";
import { afterEnd } from "../settle";
import { setLeases, type Lease } from "../sql/leases";
import type { Slot } from "./scheduler";
import type { Connection } from "./seats";
import { seatedTurn } from "./take-over";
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
  /** With each turn, what it does when the replica drains. */
  const running = new Map<Writer, () => void>();
  let handOver: HandOver | undefined;

  async function run(claim: TaskChange, slot: Slot, connection?: Connection): Promise<void> {
    const writer = new Writer(deps, claim, !!connection);
    // Each turn has a signal of its own for the drain, since a shared one would keep all that ever listened to it.
    const drain = new AbortController();
    const seated = connection && seatedTurn(deps, claim, writer, drain);
    const onDrain = seated?.letGo ?? (() => drain.abort(handOver));
    if (handOver) onDrain();
    running.set(writer, onDrain);
    const unseat = seated && connection.seat(seated);
    try {
      const isTakenOver = !!seated?.isTakenOver;
      await afterEnd(deps, await runTurn({ deps, writer, slot, draining: drain.signal, isTakenOver }));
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
      unseat?.();
    }
  }

  scheduler.open((claim, slot, connection) => {
    const { origin, turn, traceparent } = claim.task;
    const attributes = { "berth.task.id": origin.id, "berth.agent.id": origin.agentId, "berth.turn": turn };
    const parent = propagation.extract(ROOT_CONTEXT, { traceparent });
    return tracer.startActiveSpan("turn", { attributes }, parent, (span) =>
      run(claim, slot, connection).finally(() => span.end()),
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
      for (const onDrain of running.values()) onDrain();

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
