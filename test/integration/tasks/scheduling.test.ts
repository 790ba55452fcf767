import { expect, test } from "vitest";
import { textOf } from "@/lib/content";
import { findFamily } from "@/server/tasks/reports/summaries";
import { eventually, openTestCore } from "@/test/support/berth";
import { seedAgent, seedCaller } from "@/test/support/engine";
import { useEngines } from "@/test/support/use-engines";

const core = await openTestCore();
const engines = useEngines(core);

const sendMany = (caller, engine, count) =>
  Promise.all(Array.from({ length: count }, () => caller.send(engine)));
const whyWaiting = async (task) => (await findFamily(core.db, task.origin.id))[0].waiting;

async function finishInTurn(engine, count) {
  const order = [];
  while (order.length < count) {
    const step = await engine.puppet.next();
    expect(engine.runningTurns()).toBe(1);
    order.push(textOf(step.input.messages[0].parts));
    await step.end();
  }
  return order;
}

test("a worker keeps to its limit, and one key's backlog does not starve another key", async () => {
  const engine = engines.start({ BERTH_WORKER_TURNS: 1 });
  const [greedy, modest] = [await seedCaller(core), await seedCaller(core)];
  for (let i = 0; i < 6; i++) await greedy.send(engine, `${i}`);
  for (let i = 0; i < 2; i++) await modest.send(engine, "modest");
  expect(await finishInTurn(engine, 8)).toEqual(["0", "modest", "1", "modest", "2", "3", "4", "5"]);
});

test("workspaces take turns before keys do, so more keys win no larger share", async () => {
  const engine = engines.start({ BERTH_WORKER_TURNS: 1 });
  const first = await seedCaller(core);
  const sibling = () => seedCaller(core, { inWorkspace: first.agent.workspaceId });
  const keys = { a: first, b: await sibling(), c: await sibling(), other: await seedCaller(core) };
  for (const name of ["a", "a", "b", "c", "other", "other", "other"]) await keys[name].send(engine, name);
  expect(await finishInTurn(engine, 7)).toEqual(["a", "other", "b", "other", "c", "other", "a"]);
});

test("one key's hanging turns take nine tenths of a replica, and keep nobody else waiting", async () => {
  const engine = engines.start();
  const hog = await seedCaller(core);
  await sendMany(hog, engine, 120);
  await eventually(() => engine.runningTurns() === 90);

  const [sibling, stranger] = [
    await seedCaller(core, { inWorkspace: hog.agent.workspaceId }),
    await seedCaller(core),
  ];
  for (const other of [sibling, stranger]) {
    // A long turn of its own does not cost it its next.
    await engine.puppet.next(await other.send(engine, "Long"));
    const small = await other.send(engine);
    await (await engine.puppet.next(small)).end();
    await other.reach(engine, small, "completed");
  }
  expect(await whyWaiting(await hog.send(engine))).toEqual({ reason: "worker" });
  expect(engine.runningTurns()).toBeLessThanOrEqual(93);
});

test("a workspace cannot fill a replica by using many keys", async () => {
  const engine = engines.start({ BERTH_WORKER_TURNS: 10 });
  const { workspaceId } = await seedAgent(core);
  for (let i = 0; i < 12; i++) await (await seedCaller(core, { inWorkspace: workspaceId })).send(engine);
  await eventually(() => engine.runningTurns() === 9);

  const stranger = await seedCaller(core);
  const small = await stranger.send(engine);
  await (await engine.puppet.next(small)).end();
  await stranger.reach(engine, small, "completed");
});

test("parents whose children return together wait for slots like everyone else", async () => {
  let [running, peak] = [0, 0];
  const work = async () => {
    peak = Math.max(peak, ++running);
    await new Promise((resolve) => setTimeout(resolve, 50));
    running--;
  };
  const parents = await seedCaller(core);
  const child = await seedAgent(core, {}, parents.agent.workspaceId);
  const runtime = {
    admit() {},
    async abandon() {},
    async *step(input) {
      if (input.agent.agentId === child.agentId)
        return yield { type: "await-approval", call: { callId: "c", tool: "t", input: {} } };
      await input.delegate({ agentId: child.agentId, parts: [{ text: "Help" }] }, "call");
      await work();
    },
  };
  const engine = engines.start({ runtime, BERTH_WORKER_TURNS: 4 });
  const tasks = await sendMany(parents, engine, 20);
  const paused = { where: { state: "auth-required" } };
  await eventually(async () => (await core.db.task.count(paused)) === 20);

  const { workspaceId } = child;
  await Promise.all(
    (await core.db.task.findMany(paused)).map(({ id }) => engine.cancel({ workspaceId }, id)),
  );
  for (const task of tasks) await parents.reach(engine, task, "completed");
  expect(peak).toBeLessThanOrEqual(4);
});

test("an agent runs at most maxConcurrentTurns on all replicas together, and holds up no other agent", async () => {
  const replicas = [engines.start(), engines.start()];
  const caller = await seedCaller(core, { maxConcurrentTurns: 2 });
  const tasks = (await Promise.all(replicas.map((engine) => sendMany(caller, engine, 4)))).flat();
  const started = () => replicas.flatMap(({ puppet }) => puppet.waiting);
  await eventually(() => started().length >= 2);
  const queued = tasks.find((task) => !started().some(({ input }) => input.taskId === task.origin.id));
  expect(await whyWaiting(queued)).toEqual({ reason: "agent-limit", limit: 2 });

  const other = await seedCaller(core, { inWorkspace: caller.agent.workspaceId });
  const small = await other.send(replicas[0]);
  const holder = await eventually(
    () =>
      replicas.find(({ puppet }) => puppet.waiting.some(({ input }) => input.taskId === small.origin.id)) ??
      false,
  );
  await (await holder.puppet.next(small)).end();

  for (let left = tasks.length; left > 0; left--) {
    await eventually(() => started().length >= Math.min(2, left));
    expect(started()).toHaveLength(Math.min(2, left));
    await replicas
      .find(({ puppet }) => puppet.waiting.length > 0)
      .puppet.waiting.shift()
      .end();
  }
  for (const task of tasks) await caller.reach(replicas[0], task, "completed");
});
