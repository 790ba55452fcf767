import { setMaxListeners } from "node:events";
import { LRUCache } from "lru-cache";
import { startLoop } from "../core/loop";
import type { Task } from "../tasks/task";
import { deliver, type PushDeps } from "./deliver";
import { claimConfigs, renewClaims, type Claim } from "./outbox";

const slots = 512;
/** How long a shutdown waits for requests that are under way. */
const graceMs = 2000;

export interface PushWorker {
  /** Looks for work now, and again whenever this task grows. */
  expect(taskId: string): void;
  wake(): void;
  stop(): Promise<void>;
}

export function startPushWorker(deps: PushDeps): PushWorker {
  const { db, log, tasks } = deps;
  const leaseSeconds = deps.config.BERTH_LEASE_SECONDS;
  const running = new Map<Claim, Promise<void>>();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  /** Tasks known to have a config. Only their notices wake the worker; the poll finds the rest. */
  const expected = new LRUCache<string, true>({ max: 10_000 });
  const folded = new LRUCache<string, Task>({
    maxSize: 32 * 2 ** 20,
    sizeCalculation: (task) => task.outputBytes + 65_536,
    ttl: 10_000,
    ttlAutopurge: true,
  });

  async function run(claim: Claim): Promise<void> {
    expected.set(claim.taskId, true);
    try {
      folded.set(
        claim.id,
        await deliver(deps, claim, { known: folded.get(claim.id), signal: stopping.signal }),
      );
    } catch (err) {
      log.error(
        { err, taskId: claim.taskId },
        "A webhook's delivery broke off, and resumes when its lease is over",
      );
    }
    running.delete(claim);
    claiming.wake();
  }

  const claiming = startLoop({ name: "push", everyMs: 500, log }, async () => {
    if (running.size >= slots) return;
    for (const claim of await claimConfigs(db, slots - running.size, leaseSeconds))
      running.set(claim, run(claim));
  });
  const renewing = startLoop({ name: "push-leases", everyMs: (leaseSeconds * 1000) / 3, log }, async () => {
    if (running.size > 0) await renewClaims(db, [...running.keys()], leaseSeconds);
  });
  const stopListening = tasks.onNotice(({ taskId }) => expected.has(taskId) && claiming.wake());

  return {
    expect(taskId) {
      expected.set(taskId, true);
      claiming.wake();
    },
    wake: claiming.wake,
    async stop() {
      stopListening();
      await claiming.stop();
      const grace = setTimeout(() => stopping.abort(new Error("Berth was shutting down.")), graceMs);
      await Promise.all(running.values());
      clearTimeout(grace);
      await renewing.stop();
    },
  };
}
