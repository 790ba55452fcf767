import { expect, test } from "vitest";
import { createWire } from "@/server/wire/wire";
import { eventually, startBerth } from "@/test/support/berth";
import { caller, userMessage } from "@/test/support/caller";
import { refusal, signUp } from "@/test/support/owner";

const berth = await startBerth();
const { db } = berth.services;
const owner = await signUp(berth.url);
const { api } = owner;
const agent = await owner.createAgent({ priceMicroUsd: { perTask: 100 } });

const idsOf = async (key) => (await api.listTasks({ query: { keyId: key.id } })).items.map(({ id }) => id);
const lastDeed = async () => (await api.listAudit()).items[0].summary.replace(`${owner.email} `, "");

test("an erased task is gone for its caller, keeps its amounts, and is not billed again by a retry", async () => {
  const key = await owner.issueKey(agent.id);
  const query = { keyId: key.id };
  const send = (message, idempotencyKey?) =>
    caller(key).call("SendMessage", { message }, { "idempotency-key": idempotencyKey });
  const message = userMessage("Secret");
  const { task } = await send(message, "order-1");
  const books = () =>
    Promise.all([api.listLedger({ query }), api.getUsage({ query }).then(({ total }) => total)]);
  const before = await books();

  await api.eraseTask({ params: task });
  expect(await lastDeed()).toBe(
    `erased task ${task.id.slice(-8)} of the agent “Echo”, sent with the key “Caller”.`,
  );
  await expect(caller(key).getTask(task.id)).rejects.toMatchObject({ code: -32001 });
  expect(await caller(key).call("ListTasks", {})).toMatchObject({ totalSize: 0 });
  expect(await refusal(api.eraseTask({ params: task }))).toMatchObject({ status: 404 });

  await expect(send(message)).rejects.toThrow("has since been erased");
  await expect(send(userMessage("Secret"), "order-1")).rejects.toThrow("has since been erased");
  expect(await books()).toEqual(before);
  expect((await send(userMessage("Secret"), "order-2")).task.status.state).toBe("TASK_STATE_COMPLETED");
});

test("a context is erased for its own key alone", async () => {
  const [key, other] = [await owner.issueKey(agent.id), await owner.issueKey(agent.id)];
  const inContext = { contextId: "nul \u0000 talk" };
  const [first] = [await caller(key).send("One", inContext), await caller(key).send("Two", inContext)];
  const kept = [await caller(key).send("Elsewhere"), await caller(other).send("Mine", inContext)];

  await api.eraseContext({ params: first });
  expect([...(await idsOf(key)), ...(await idsOf(other))]).toEqual(kept.map(({ id }) => id));
  expect(await lastDeed()).toMatch(/^erased the context of task .* \(2 tasks\)\.$/);
});

test("a customer's data is what was billed to it, and what its keys sent with no customer", async () => {
  const [acme, bolt] = await Promise.all(
    ["Acme", "Bolt"].map((name) => api.createCustomer({ body: { name } })),
  );
  const key = await owner.issueKey(agent.id);
  const sent = [];
  for (const customerId of [null, acme.id, bolt.id]) {
    await api.updateKey({ params: key, body: { customerId } });
    sent.push((await caller(key).send("Hello")).id);
  }
  const figures = async () => [
    await api.getStatement({ params: bolt }),
    (await api.getUsage({ query: { keyId: key.id } })).customers.find(({ id }) => id === bolt.id),
  ];
  const before = await figures();
  expect(before).toMatchObject([{ totalMicroUsd: 100 }, { tasks: 1, revenueMicroUsd: 100 }]);

  await api.eraseCustomerData({ params: bolt });
  expect([await idsOf(key), await lastDeed()]).toEqual([
    [sent[1]],
    "erased all data of the customer “Bolt” (2 tasks).",
  ]);
  expect(await figures()).toEqual(before);

  await api.deleteCustomer({ params: acme });
  await api.eraseCustomerData({ params: acme });
  expect(await idsOf(key)).toEqual([]);
});

test("an exchange that began before an erasure is not stored, even if the inspector is turned on again", async () => {
  const key = await owner.issueKey(agent.id);
  const task = await caller(key).send("Hello");
  const inspect = () => api.setInspector({ params: key, body: { minutes: 5 } });
  const wire = createWire(berth.services);
  const record = (url) => wire.record(key.id, { binding: "websocket", method: "GetTask", url, headers: [] });

  await inspect();
  const earlier = record("/earlier");
  await api.eraseTask({ params: task });
  expect(await api.getKey({ params: key })).toMatchObject({ inspectUntil: null });
  await inspect();
  earlier.end(200);
  const stored = async () => (await api.listExchanges({ params: key })).items.map(({ record }) => record.url);
  // One that begins within a round trip of the erasure is dropped too.
  await eventually(async () => {
    record("/later").end(200);
    return (await stored()).includes("/later");
  });
  await wire.close();
  expect(await stored()).not.toContain("/earlier");
});

test("a retention that would delete tasks says so first, and follows a rollback", async () => {
  const brief = await owner.createAgent({ retentionDays: 20 });
  const task = await caller(await owner.issueKey(brief.id)).send("Hello");
  await db.task.update({
    where: { id: task.id },
    data: { statusAt: new Date(Date.now() - 10 * 86_400_000) },
  });
  const save = (retentionDays) =>
    api.updateAgent({ params: brief, body: { ...brief, retentionDays }, onWarning: "refuse" });
  const inForce = async () => (await db.agent.findUnique({ where: { id: brief.id } })).retentionDays;

  await expect(save(7)).rejects.toMatchObject({
    warnings: [expect.stringContaining("deletes 1 task of Echo")],
  });
  expect(await refusal(save(0))).toMatchObject({ fields: ["retentionDays"] });
  await save(null);
  expect(await inForce()).toBeNull();
  await api.rollBackAgent({ params: brief, body: { version: 1 } });
  expect(await inForce()).toBe(20);
});
