/** Real worker processes that are told to stop, or killed, in the middle of a model agent's turn. */
import { expect, test } from "vitest";
import { eventually, launchBerth, freePort, spawnBerth, startBerth } from "@/test/support/berth";
import { answerOf, collect, userMessage } from "@/test/support/caller";
import { host, modelRuntime, statusText } from "@/test/support/hosting";
import { fullMatrix } from "@/test/support/matrix";
import { prices } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";

const web = await startBerth({
  BERTH_ROLE: "web",
  BERTH_DRAIN_SECONDS: 3600,
  BERTH_MODULES_DIR: `${import.meta.dirname}/modules`,
});
const { db } = web.services;
const asWorker = { ...web.settings, BERTH_ROLE: "worker", PORT: undefined };
const owner = await signUp(web.url);
const model = await startModelServer();
const runtime = await modelRuntime(owner, model);
const usage = { input: 10, output: 20 };

const reach = (client, { id }, state) =>
  eventually(() => client.getTask(id).then((task) => task.status.state === `TASK_STATE_${state}` && task));

/** Spares the test the lease. */
async function hurry() {
  await db.task.updateMany({ where: { leaseUntil: { not: null } }, data: { leaseUntil: new Date(0) } });
}

async function hostParent(fields = {}) {
  const child = await owner.createAgent({ name: "Child", runtime, priceMicroUsd: prices });
  return host(owner, { ...runtime, delegateAgentIds: [child.id] }, { priceMicroUsd: prices, ...fields });
}
const delegating = { usage, toolCalls: [{ name: "agent_child", input: { message: "Help" } }] };

test("SIGTERM hands over a model agent that waits for its child, and nothing is called twice", async () => {
  const worker = await spawnBerth(asWorker);
  const held = gate();
  model.play(delegating, { usage, text: [held, "Helped."] }, { usage, text: "All done." });
  const parent = await hostParent();
  const task = await parent.start("Go");
  await eventually(() => model.requests.length === 2);

  const stopped = worker.kill("SIGTERM");
  await eventually(async () => (await parent.inspect(task.id)).waiting !== null);
  held.open();
  await stopped;
  expect([await worker.exited, model.requests.length]).toEqual([{ code: 0, signal: null }, 2]);

  const successor = await spawnBerth(asWorker);
  const done = await reach(parent, task, "COMPLETED");
  expect(done.metadata.berth).toEqual({ receipt: expect.objectContaining({ costMicroUsd: 350 }) });
  expect(model.requests.map(({ lastText }) => lastText)).toEqual([
    "Go",
    "Help",
    expect.stringContaining("Helped."),
  ]);
  await successor.kill();
});

test("after kill -9, a subscriber, a webhook and GetTask all end with a resumed answer once", async () => {
  const worker = await spawnBerth(asWorker);
  model.play(
    delegating,
    { usage, text: "Helped." },
    { text: ["Half an", gate()] },
    { usage, text: "The answer." },
  );
  const parent = await hostParent({ onCrash: "resume" });
  const hook = await startReceiver();
  const { task } = await parent.call("SendMessage", {
    message: userMessage("Go"),
    configuration: { returnImmediately: true, taskPushNotificationConfig: { url: hook.url } },
  });
  const streamed = collect(parent.subscribe(task.id));
  await eventually(async () => answerOf(await parent.getTask(task.id)) === "Half an");
  await worker.kill("SIGKILL");
  await hurry();

  const successor = await spawnBerth(asWorker);
  const done = await reach(parent, task, "COMPLETED");
  expect([answerOf(done), done.metadata.berth.receipt.costMicroUsd]).toEqual(["The answer.", 350]);
  expect(model.requests).toHaveLength(4);

  function addUp(events) {
    const texts = new Map();
    for (const { artifactUpdate: { artifact, append } = {} } of events) {
      if (artifact)
        texts.set(
          artifact.artifactId,
          (append ? texts.get(artifact.artifactId) : "") + answerOf({ artifacts: [artifact] }),
        );
    }
    return [...texts.values()];
  }
  expect(addUp(await streamed)).toEqual(["The answer."]);
  await eventually(() => hook.requests.at(-1).body.includes("COMPLETED"));
  expect(addUp(hook.requests.map(({ body }) => JSON.parse(body)))).toEqual(["The answer."]);
  await successor.kill();
});

test.runIf(fullMatrix)(
  "a task that kills its process does so three times, and then the server stays up",
  async () => {
    const poison = await host(owner, { kind: "module", name: "poison" }, { priceMicroUsd: prices });
    const task = await poison.start("Go");
    for (let attempt = 1; attempt <= 3; attempt++) {
      const worker = await launchBerth(["start"], { ...asWorker, PORT: await freePort() });
      expect(await worker.exited).toMatchObject({ signal: "SIGKILL" });
      await hurry();
    }
    const worker = await spawnBerth(asWorker);
    expect(statusText(await reach(poison, task, "FAILED"))).toMatch(/lost its worker 3 times/);
    const echo = await host(owner, { kind: "module", name: "echo" });
    expect(answerOf(await echo.send("Still here"))).toBe("Still here");
    await worker.kill();
  },
);
