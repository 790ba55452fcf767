import { expect, test } from "vitest";
import { look } from "@/server/alerts/raise";
import { eventually, spawnBerth, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { refusal, signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";

test("an alert outlives the replica that was killed while sending it, and racing replicas raise each once", async () => {
  const doomed = await spawnBerth({ BERTH_LEASE_SECONDS: 2 });
  const receiver = await startReceiver(() => {});
  const owner = await signUp(doomed.url);
  await owner.api.createAlertDestination({ body: { url: receiver.url, events: ["budget.exhausted"] } });
  const agent = await owner.createAgent({ priceMicroUsd: { perTask: 100 } });
  await caller(await owner.issueKey(agent.id, { budgetMicroUsd: 50 })).send("Too dear");
  await eventually(() => receiver.requests.length > 0);
  await doomed.kill("SIGKILL");

  receiver.answer = () => 204;
  const sentBefore = receiver.requests.length;
  const replicas = [
    await startBerth(doomed.settings),
    await startBerth({ ...doomed.settings, PORT: undefined }),
  ];
  const { db } = replicas[0].services;
  await eventually(async () => (await db.alertDelivery.count({ where: { dueAt: null, error: null } })) === 1);
  expect(receiver.requests.length).toBeGreaterThan(sentBefore);

  await caller(await owner.issueKey(agent.id, { budgetMicroUsd: 50 })).send("Too dear");
  await Promise.all([...replicas, ...replicas].map(({ services }) => look(services, new Date(0))));
  await eventually(async () => (await db.alertDelivery.count({ where: { dueAt: { not: null } } })) === 0);
  expect(await db.alert.count()).toBe(2);
  expect(new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(2);
});

test("neither alerts nor a trigger's results may go to an address that is not public", async () => {
  const [berth, { url }] = [await startBerth({ BERTH_ALLOW_NETWORKS: "" }), await startReceiver()];
  const { api, createAgent } = await signUp(berth.url);
  const body = { name: "Hook", kind: "webhook", resultUrl: url } as const;
  expect((await refusal(api.createAlertDestination({ body: { url } }))).fields).toEqual(["url"]);
  expect((await refusal(api.createTrigger({ params: await createAgent(), body }))).fields).toEqual([
    "resultUrl",
  ]);
});
