/** One replica is killed while it runs a task, and holds its request, for every way in. */
import { randomUUID } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { connect } from "@/test/integration/ways/behaviour";
import { drivers, has } from "@/test/integration/ways/driver";
import { startBalancer } from "@/test/support/balancer";
import { eventually, spawnBerth, startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { createGate, protocolSettings, scriptedAgent } from "@/test/support/protocol/scripted";

const scenes = new Map();

beforeAll(async () => {
  let serving: { url: string };
  const balancer = await startBalancer(() => serving.url);
  // The owner's replica runs no task, so all are the doomed one's.
  const web = await startBerth({
    ...(await protocolSettings()),
    BERTH_GRPC_PORT: 0,
    BERTH_ROLE: "web",
    BERTH_LEASE_SECONDS: 3,
    BERTH_A2A_URL: `${balancer.url}/api/a2a`,
  });
  const doomed = (serving = await spawnBerth({ ...web.settings, BERTH_ROLE: "all", PORT: undefined }));
  const [scripted, gate] = [await scriptedAgent(web.url), await createGate()];
  const agent = await scripted.create({ onCrash: "resume", priceMicroUsd: { perTask: 100 } });

  for (const driver of drivers) {
    const scene = await connect(driver, scripted, await scripted.owner.issueKey(agent.id));
    const retryKey = randomUUID();
    const send = () => scene.client.send(gate.text, has(driver, "retry") ? { retryKey } : {});
    scenes.set(driver, { ...scene, send, first: send() });
  }
  for (const { api, tasks } of scenes.values())
    await eventually(async () => answerOf(await api.getTask({ params: (await tasks())[0] })) === "Hello");

  serving = web;
  await doomed.kill("SIGKILL");
  gate.open();
  await startBerth({ ...web.settings, BERTH_ROLE: "worker", PORT: undefined });
});

test.each(drivers)(
  "by $name, the task is finished by another, whole, and is charged once",
  async (driver) => {
    const { first, send, api, tasks, states, spent } = scenes.get(driver);
    const whole = { ok: true, text: "Hello world" };
    // Some clients find their way back by themselves. None may be given half an answer as a whole one.
    const reply = await first;
    expect(reply).toMatchObject(reply.ok ? whole : { text: expect.stringMatching(/\w/) });
    if (has(driver, "retry")) expect(await send()).toMatchObject(whole);

    await eventually(async () => expect(await states()).toEqual(["completed"]));
    const [{ id }] = await tasks();
    expect(answerOf(await api.getTask({ params: { id } }))).toBe(whole.text);
    expect((await api.listRecoveries({ query: { taskId: id } })).items[0].decision).toBe("resumed");
    expect(await spent()).toBe(100);
  },
);
