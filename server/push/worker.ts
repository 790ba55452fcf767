import { LRUCache } from "lru-cache";
import type { Loop } from "../core/loop";
import type { Task } from "../tasks/task";
import { deliver, type PushDeps } from "./deliver";
import { claimConfigs } from "./outbox";
import { startSender } from "./sender";

export interface PushWorker extends Loop {
  /** Looks for work now, and again whenever this task grows. */
  expect(taskId: string): void;
}

export function startPushWorker(deps: PushDeps): PushWorker {
  /** Tasks known to have a config. Only their notices wake the worker; the poll finds the rest. */
  const expected = new LRUCache<string, true>({ max: 10_000 });
  const folded = new LRUCache<string, Task>({
    maxSize: 32 * 2 ** 20,
    sizeCalculation: (task) => task.outputBytes + 65_536,
    ttl: 10_000,
    ttlAutopurge: true,
  });

  const sender = startSender(deps, {
    name: "push",
    outbox: "push_configs",
    slots: 512,
    everyMs: 500,
    claim: (free, leaseSeconds) => claimConfigs(deps.db, free, leaseSeconds),
    async deliver(claim, signal) {
      expected.set(claim.taskId, true);
      folded.set(claim.id, await deliver(deps, claim, { known: folded.get(claim.id), signal }));
    },
  });
  const stopListening = deps.tasks.onNotice(({ taskId }) => expected.has(taskId) && sender.wake());

  return {
    expect(taskId) {
      expected.set(taskId, true);
      sender.wake();
    },
    wake: sender.wake,
    stop() {
      stopListening();
      return sender.stop();
    },
  };
}
