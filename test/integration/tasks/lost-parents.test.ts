/** What a turn's children cost is refunded if a crash has the turn written off, and only then. */
import { describe, expect, test } from "vitest";
import { findFamily } from "@/server/tasks/reports/summaries";
import { createStore } from "@/server/tasks/store";
import { recover } from "@/server/tasks/upkeep/recover";
import { openTestCore } from "@/test/support/berth";
import { connectionLost, reserve, usage } from "@/test/support/engine";
import { useEngines } from "@/test/support/use-engines";

const core = await openTestCore();
const engines = useEngines(core);

const recoveries = () => core.db.recovery.findMany();

test.each([
  ["failed", false],
  ["requeued", true],
])(
  "a crashed parent that is %s has its children stopped and refunded at once",
  async (decision, hasUnread) => {
    const { engine, caller, task, step } = await engines.begin();
    const agentId = await caller.newAgent();
    await step.end(reserve, usage, { type: "continue" });
    const parent = await engine.puppet.next(task);
    const finished = parent.call(agentId);
    const child = await engine.puppet.next();
    const below = child.call(await caller.newAgent());
    await (await engine.puppet.next()).end(reserve, usage);
    await below;
    await child.end();
    await finished;
    const asking = parent.call(agentId);
    await (await engine.puppet.next()).end(reserve, usage, { type: "ask", question: [{ text: "Which?" }] });
    const { taskId } = await asking;
    if (hasUnread) await caller.send(engine, "More", { taskId: task.origin.id });
    expect(await findFamily(core.db, task.origin.id)).toMatchObject([
      { costMicroUsd: 50n, totalCostMicroUsd: 350n },
      {},
      {},
    ]);

    const next = await engines.crash(engine);
    await expect.poll(recoveries, { timeout: 30_000 }).toMatchObject([{ decision, refunded: 350n }]);
    expect(await caller.balance()).toMatchObject({ spentMicroUsd: 0, heldMicroUsd: hasUnread ? 100 : 0 });
    expect((await next.get({ workspaceId: task.origin.workspaceId }, taskId)).status.state).toBe("canceled");
  },
);

/** A parent whose child has completed for 150, and a way to recover it with each edit in the test's hands. */
async function parentOfPaidChild(spec = {}) {
  const begun = await engines.begin(spec);
  const { engine, caller, task, step } = begun;
  const called = step.call(await caller.newAgent());
  await (await engine.puppet.next()).end(reserve, usage);
  await called;

  const store = createStore(core, { id: crypto.randomUUID(), leaseSeconds: 30 }, { publish() {} });
  const lease = { id: task.origin.id, claimSeq: (await caller.get(engine, task)).claim.seq };
  function recoverWith(around) {
    const edit = (ref, revise) => around(() => store.edit(ref, revise), ref);
    return recover({ ...core, store: { ...store, edit } }, lease);
  }
  return { ...begun, recoverWith };
}

test("a parent whose last write gets in just before its recovery pays for its children", async () => {
  const { engine, caller, task, step, recoverWith } = await parentOfPaidChild();
  await recoverWith(async (edit) => {
    await step.end(reserve, usage);
    await caller.reach(engine, task, "completed");
    return edit();
  });
  expect(await caller.balance()).toMatchObject({ spentMicroUsd: 300, heldMicroUsd: 0 });
  expect(await recoveries()).toEqual([]);
});

describe("children that a recovery did not get to", () => {
  async function requeuedParent(spec = {}) {
    const { engine, caller, task, recoverWith } = await parentOfPaidChild(spec);
    await caller.send(engine, "More", { taskId: task.origin.id });
    await engine.crash();
    const cutShort = recoverWith((edit, { id }) =>
      id === task.origin.id ? edit() : Promise.reject(connectionLost()),
    );
    await expect(cutShort).rejects.toThrow("Connection terminated");
    expect(await recoveries()).toMatchObject([{ decision: "requeued" }]);
    expect(await caller.balance()).toMatchObject({ spentMicroUsd: 150 });
    return { caller, task };
  }

  test("are refunded before their parent's next turn needs the money", async () => {
    const { caller, task } = await requeuedParent({ budget: 310 });
    const next = engines.start();
    const step = await next.puppet.next(task);
    expect(await caller.balance()).toMatchObject({ spentMicroUsd: 0, heldMicroUsd: 100 });
    await step.end(reserve, usage);
    await caller.reach(next, task, "completed");
    expect(await caller.balance()).toMatchObject({ spentMicroUsd: 150, heldMicroUsd: 0 });
  });

  test("are refunded when their parent ends without another turn", async () => {
    const { caller, task } = await requeuedParent();
    await caller.cancel(engines.start({ worker: false }), task);
    expect(await caller.balance()).toMatchObject({ spentMicroUsd: 0, heldMicroUsd: 0 });
  });
});
