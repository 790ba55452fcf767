import { describe, expect, test } from "vitest";
import type { EngineDeps } from "@/server/tasks/deps";
import { recordProvenance } from "@/server/tasks/erasure/provenance";
import { deleteOldTasks } from "@/server/tasks/upkeep/expire";
import { eventually, openTestCore } from "@/test/support/berth";
import { connectionLost, priced, reserve, seedAgent, seedCaller } from "@/test/support/engine";
import { gate } from "@/test/support/http-server";
import { useEngines } from "@/test/support/use-engines";

const core = await openTestCore();
const { db, config } = core;
const { start } = useEngines(core);

const erase = (engine, { agent }, of) =>
  engine.erase({ workspaceId: agent.workspaceId, of, record: async () => {} });
const callAgent = (step, { agentId }) => step.input.delegate({ agentId, parts: [{ text: "Help" }] }, agentId);
const completing = { admit() {}, async abandon() {}, async *step() {} };

describe("an erasure", () => {
  test("stops a task and its child on another replica, and charges for the tokens that they used", async () => {
    const [worker, other] = [start(), start({ worker: false })];
    const caller = await seedCaller(core, priced);
    const task = await caller.send(worker);
    const parent = await worker.puppet.next(task);
    callAgent(parent, await seedAgent(core, priced, caller.agent.workspaceId)).catch(() => {});
    const child = await worker.puppet.next();
    await child.emit(reserve);

    await expect(erase(other, caller, { task: child.input.taskId })).rejects.toThrow(
      `child of the task ${task.origin.id}`,
    );
    await erase(other, caller, { task: task.origin.id });
    expect(await db.task.count()).toBe(0);
    expect(await caller.balance()).toMatchObject({ spentMicroUsd: 10, heldMicroUsd: 0 });
    await eventually(() => parent.signal.aborted && child.signal.aborted);
  });

  test("is not outlived by a child that its parent was just about to make", async () => {
    const [worker, other] = [start(), start({ worker: false })];
    const caller = await seedCaller(core, priced);
    const task = await caller.send(worker);
    const parent = await worker.puppet.next(task);
    const helper = await seedAgent(core, priced, caller.agent.workspaceId);

    // The parent names the child, and then looks whether it exists already.
    const [reached, erased] = [gate(), gate()];
    worker.network.around = async (run, values) => {
      if (/^\[\{"id":"[^"]+"\}\]$/.test(values) && !values.includes(task.origin.id)) {
        reached.open();
        await erased;
      }
      return run();
    };
    const called = callAgent(parent, helper).catch((error) => error);
    await reached;
    await erase(other, caller, { task: task.origin.id });
    erased.open();

    expect(await called).toBeInstanceOf(Error);
    expect(await db.task.count()).toBe(0);
  });

  test("of many tasks is finished by another replica, which spares what was sent since", async () => {
    const first = start({ runtime: completing });
    const caller = await seedCaller(core);
    const { id } = await db.customer.create({
      data: { name: "Acme", workspaceId: caller.agent.workspaceId, balance: { create: {} } },
    });
    await db.key.update({ where: { id: caller.keyId }, data: { customerId: id } });
    await Promise.all(Array.from({ length: 230 }, () => caller.send(first)));
    await eventually(async () => (await db.task.count({ where: { state: "completed" } })) === 230);

    const dying = start({ worker: false });
    dying.network.around = async (run) =>
      (await db.task.count()) < 230 ? Promise.reject(connectionLost()) : run();
    await expect(erase(dying, caller, { customer: id })).rejects.toThrow("Connection terminated");
    expect(await db.task.count()).toBe(30);

    const later = await caller.send(first);
    await db.erasure.updateMany({ data: { dueAt: new Date(0) } });
    start({ runtime: completing });
    await eventually(async () => (await db.erasure.count()) === 0);
    expect(await db.task.findMany()).toMatchObject([{ id: later.origin.id }]);
  });
});

describe("retention", () => {
  const keepFor = ({ agentId }, retentionDays) =>
    db.agent.update({ where: { id: agentId }, data: { retentionDays } });
  async function age(id: string, days: number) {
    await db.task.updateMany({ where: { id }, data: { statusAt: new Date(Date.now() - days * 86_400_000) } });
    await deleteOldTasks({ db, config } as EngineDeps);
    return (await db.task.count({ where: { id } })) > 0 ? "kept" : "gone";
  }

  /** A pass skips a task that something else has locked just then. */
  const expire = (id: string, days: number) => eventually(async () => (await age(id, days)) === "gone");

  async function complete(engine, caller, more = {}) {
    const request = caller.request("Hello", more);
    const { task } = await engine.send(request);
    await caller.reach(engine, task, "completed");
    return { request, id: task.origin.id };
  }

  test.each([
    [0.5, 0.4, 0.6],
    [null, 29, 31],
    [90, 89, 91],
  ])("of %s days keeps a task for %s, and not for %s", async (retention, young, old) => {
    const engine = start({ runtime: completing });
    const caller = await seedCaller(core);
    await keepFor(caller.agent, retention);
    const { id } = await complete(engine, caller);
    expect(await age(id, young)).toBe("kept");
    await expire(id, old);
  });

  test("that is short still has a retry refused, for as long as the usual one", async () => {
    const engine = start({ runtime: completing });
    const caller = await seedCaller(core);
    await keepFor(caller.agent, 1);
    const { id, request } = await complete(engine, caller);
    await expire(id, 2);
    await expect(engine.send(request)).rejects.toThrow("has since been erased");

    await db.send.updateMany({ data: { expiresAt: new Date(0) } });
    await deleteOldTasks({ db, config } as EngineDeps);
    expect(await engine.send(request)).toMatchObject({ replayed: false });
  });

  test("keeps a child while its parent is open, and deletes it with its parent at the latest", async () => {
    const engine = start();
    const caller = await seedCaller(core);
    const task = await caller.send(engine);
    const parent = await engine.puppet.next(task);
    async function childKeptFor(days: number) {
      const agent = await seedAgent(core, {}, caller.agent.workspaceId);
      await keepFor(agent, days);
      const result = callAgent(parent, agent);
      await (await engine.puppet.next()).end();
      return (await result).taskId;
    }
    const [brief, lasting] = [await childKeptFor(1), await childKeptFor(90)];
    expect(await age(brief, 2)).toBe("kept");

    await parent.end();
    await eventually(
      async () =>
        (await db.task.count({ where: { id: task.origin.id, state: "completed", unsettled: false } })) === 1,
    );
    await expire(brief, 2);
    expect(await age(lasting, 31)).toBe("kept");
    await expire(task.origin.id, 31);
    expect(await db.task.count()).toBe(0);
  });

  test.each(["task", "context", "customer"])(
    "leaves a task's provenance, which erasing its %s deletes",
    async (what) => {
      const engine = start({ runtime: completing });
      const caller = await seedCaller(core);
      const { workspaceId } = caller.agent;
      const customer = await db.customer.create({
        data: { name: "Acme", workspaceId, balance: { create: {} } },
      });
      await db.key.update({ where: { id: caller.keyId }, data: { customerId: customer.id } });
      const old = await complete(engine, caller, { contextId: "talk" });
      const recent = await complete(engine, caller, { contextId: "talk" });
      const foreign = await complete(engine, await seedCaller(core, { inWorkspace: workspaceId }), {
        contextId: "talk",
      });
      for (const { id } of [old, foreign]) await db.$transaction((tx) => recordProvenance(tx, id));
      for (const { id } of [old, foreign]) await expire(id, 31);
      expect(await db.provenance.count()).toBe(2);

      const of = {
        task: { task: old.id },
        context: { contextOf: recent.id },
        customer: { customer: customer.id },
      };
      await erase(engine, caller, of[what]);
      expect(await db.provenance.findMany()).toMatchObject([{ taskId: foreign.id }]);
    },
  );
});
