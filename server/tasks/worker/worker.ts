import { propagation, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { startLoop } from "../../core/loop";
import type { Draft } from "../draft";
import type { Parts } from "../parts";
import { LimitReached } from "../runtime";
import { settle } from "../settle";
import { claimTasks } from "../sql/claim-tasks";
import { setLeases } from "../sql/leases";
import { Lease, LeaseLost } from "./lease";
import { Turn } from "./turn";

export interface Worker {
  runningTurns(): number;
  /** Turns that outlast the grace period are dropped, and their leases ended, for recovery to settle. */
  stop(graceSeconds: number): Promise<void>;
}

const tracer = trace.getTracer("berth");

/** Claims turns and runs them, and keeps their leases alive. */
export function startWorker(parts: Parts): Worker {
  const { db, log, config, replica, feed, slots } = parts;
  const leases = new Set<Lease>();
  const held = () => [...leases].map(({ task }) => ({ id: task.origin.id, turn: task.turn }));

  async function run(claim: Draft): Promise<void> {
    const lease = new Lease(parts, claim);
    const overtime = `The task ran for more than ${config.BERTH_MAX_RUN_SECONDS} seconds (BERTH_MAX_RUN_SECONDS).`;
    const limit = setTimeout(
      () => lease.abort(new LimitReached(overtime)),
      config.BERTH_MAX_RUN_SECONDS * 1000,
    );
    leases.add(lease);
    try {
      // A task that was claimed as it was stored has no past, and its one message is unread.
      await settle(
        parts,
        await new Turn(parts, lease).run(claim.before.seq === 0 ? 1 : claim.before.inbox.length),
      );
    } catch (err) {
      // Its lease now runs out, and recovery settles the task.
      if (!(err instanceof LeaseLost))
        log.error({ err, taskId: claim.task.origin.id }, "Could not finish a turn");
    } finally {
      clearTimeout(limit);
      leases.delete(lease);
      lease.release();
    }
  }

  function runTraced(claim: Draft): Promise<void> {
    const { origin, turn, traceparent } = claim.task;
    const attributes = { "berth.task.id": origin.id, "berth.agent.id": origin.agentId, "berth.turn": turn };
    const parent = propagation.extract(ROOT_CONTEXT, { traceparent });
    return tracer.startActiveSpan("turn", { attributes }, parent, (span) =>
      run(claim).finally(() => span.end()),
    );
  }

  async function claim(count: number): Promise<Draft[]> {
    const claims = await claimTasks(db, replica, count);
    claims.forEach(feed.publish);
    return claims;
  }

  slots.open({ run: runTraced, wake: () => claiming.wake() });
  const claiming = startLoop({ name: "claim", everyMs: 1000, log }, () => slots.claimQueued(claim));
  const stopListening = feed.onNotice(({ state }) => state === "submitted" && claiming.wake());
  const heartbeat = startLoop(
    { name: "heartbeat", everyMs: (replica.leaseSeconds * 1000) / 4, log },
    async () => {
      if (leases.size > 0) await setLeases(db, held(), replica.leaseSeconds);
    },
  );

  return {
    runningTurns: () => leases.size,

    async stop(graceSeconds) {
      stopListening();
      const dropped: ReturnType<typeof held> = [];
      const grace = setInterval(() => {
        dropped.push(...held());
        leases.forEach((lease) => lease.lose());
      }, graceSeconds * 1000);
      await Promise.all([slots.close(), claiming.stop()]);
      clearInterval(grace);
      await heartbeat.stop();
      if (dropped.length > 0) await setLeases(db, dropped, 0);
    },
  };
}
