import { readFileSync } from "node:fs";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { look } from "@/server/alerts/raise";
import { eventually, launch, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { connectedAgent, programOf, startConnector } from "@/test/support/connector";
import { lifetime, monthly, setMonth } from "@/test/support/months";
import { refusal, signUp } from "@/test/support/owner";
import { createGate } from "@/test/support/protocol/scripted";
import { startReceiver } from "@/test/support/receiver";

const berth = await startBerth({
  BERTH_MODULES_DIR: "test/support/protocol/modules",
  BERTH_PUSH_RETRY_SECONDS: 0.05,
});
const { db } = berth.services;
await setMonth(berth.services, "2030-01");
const owner = await signUp(berth.url);
const { api } = owner;

const newAgent = (fields = {}) =>
  owner.createAgent({
    runtime: { kind: "module", name: "scripted" },
    priceMicroUsd: { perTask: 100 },
    ...fields,
  });
const agent = await newAgent();

async function send(key, ...texts) {
  let task;
  for (const text of texts) task = await caller(key).send(text);
  return task;
}

const lookNow = () => look(berth.services, new Date(0));

/** The alerts that name this id after a look, oldest first. */
async function alertsOf({ id }) {
  await lookNow();
  const { items } = await api.listRaisedAlerts({ query: { limit: 500 } });
  return items.filter(({ data }) => Object.values(data).includes(id)).toReversed();
}
const statesOf = async (subject) => (await alertsOf(subject)).map(({ type, state }) => `${type} ${state}`);

describe("a budget", () => {
  test("alerts at its threshold and at its end, once in each month", async () => {
    const customer = await api.createCustomer({ body: { name: "Acme", budget: monthly(500) } });
    const key = await owner.issueKey(agent.id, { customerId: customer.id });
    await send(key, "1", "2", "3");
    expect(await statesOf(customer)).toEqual([]);
    await send(key, "4");
    expect(await alertsOf(customer)).toMatchObject([
      {
        text: "The customer “Acme” has spent 80% of its budget for 2030-01: $0.0004 of $0.0005.",
        data: { customerId: customer.id, amountMicroUsd: 500, spentMicroUsd: 400, month: "2030-01" },
      },
    ]);
    await send(key, "5", "6", "7");
    expect(await statesOf(customer)).toEqual(["budget.threshold open", "budget.exhausted open"]);

    await setMonth(berth.services, "2030-02");
    await send(key, "1", "2", "3", "4");
    expect(await statesOf(customer)).toEqual([
      "budget.threshold resolved",
      "budget.exhausted resolved",
      "budget.threshold open",
    ]);
    expect(await statesOf(key)).toEqual([]);
  });

  test("is exhausted once its rest is too little for a task, and again after it was raised", async () => {
    const key = await owner.issueKey(agent.id, { budgetMicroUsd: 150 });
    await send(key, "1");
    expect(await statesOf(key)).toEqual([]);
    await send(key, "2", "3");
    expect(await alertsOf(key)).toMatchObject([
      { type: "budget.exhausted", data: { keyId: key.id, period: "lifetime" } },
    ]);

    await api.updateKey({ params: key, body: { budgetMicroUsd: 260 } });
    expect(await statesOf(key)).toEqual(["budget.exhausted resolved"]);
    await send(key, "4", "5");
    expect(await statesOf(key)).toEqual(["budget.exhausted resolved", "budget.exhausted open"]);
    await api.revokeKey({ params: key });
    expect(await statesOf(key)).not.toContain("budget.exhausted open");
  });

  test("is the customer's, where that is the one that a task met", async () => {
    const customer = await api.createCustomer({ body: { name: "Small", budget: lifetime(50) } });
    const key = await owner.issueKey(agent.id, { customerId: customer.id, budgetMicroUsd: 1000 });
    await send(key, "1");
    expect([await statesOf(customer), await statesOf(key)]).toEqual([["budget.exhausted open"], []]);
  });

  test("is not exhausted by money that is only held, by a caller's cap, or by a caller's data", async () => {
    const [key, gate] = [await owner.issueKey(agent.id, { budgetMicroUsd: 100 }), await createGate()];
    const held = await caller(key).start(gate.text);
    expect((await send(key, "Refused")).status.state).toBe("TASK_STATE_REJECTED");
    expect(await statesOf(key)).toEqual([]);
    await caller(key).cancel(held.id);

    const capped = await owner.issueKey(agent.id, { budgetMicroUsd: 50 });
    await caller(capped).send("Capped", { metadata: { limit: "budget", berth: { maxCostMicroUsd: 1 } } });
    expect(await statesOf(capped)).toEqual([]);
  });

  test("alerts at the workspace's own threshold", async () => {
    const key = await owner.issueKey(agent.id, { budgetMicroUsd: 400 });
    await send(key, "1");
    expect(await api.updateAlertSettings({ body: { thresholdPercent: 25 } })).toMatchObject({
      failuresInARow: 3,
    });
    expect(await statesOf(key)).toEqual(["budget.threshold open"]);
    await api.updateAlertSettings({ body: { thresholdPercent: 80 } });
  });
});

test("a failing agent alerts once for each run of failures, with no word of a caller's", async () => {
  const failing = await newAgent();
  const key = await owner.issueKey(failing.id);
  await send(key, "/throw", "Fine", "/throw", "/reject", "/throw");
  expect(await statesOf(failing)).toEqual([]);
  const { id: taskId } = await send(key, "/throw Zanzibar");
  expect(await alertsOf(failing)).toMatchObject([{ type: "agent.failing", data: { failures: 3, taskId } }]);
  await send(key, "/throw");
  expect(await statesOf(failing)).toEqual(["agent.failing open"]);
  await send(key, "Fine", "/throw", "/throw", "/throw");
  expect(await statesOf(failing)).toEqual(["agent.failing resolved", "agent.failing open"]);
  expect(JSON.stringify(await db.alert.findMany())).not.toMatch(/Zanzibar|secret cause/);
});

test("a call that waits for approval alerts until it is decided, and a dismissed alert stays so", async () => {
  const task = await send(await owner.issueKey(agent.id), "/approve");
  const [alert] = await alertsOf(task);
  expect(alert).toMatchObject({ type: "approval.waiting", state: "open", path: `/tasks/${task.id}` });
  await api.dismissAlert({ params: alert });
  expect(await statesOf(task)).toEqual(["approval.waiting dismissed"]);
  expect((await api.listRaisedAlerts({ query: { state: "open", type: "approval.waiting" } })).items).toEqual(
    [],
  );
  await api.decideApproval({ params: task, body: { callId: "call-1", approved: true } });
  expect(await statesOf(task)).toEqual(["approval.waiting resolved"]);
});

test("an agent that has lost its connectors alerts after the grace, once for each absence", async () => {
  const { agent, token, connectors } = await connectedAgent(owner);
  const connect = () => startConnector(berth.url, token, programOf({}));
  async function leave(connector) {
    connector.leave();
    await eventually(async () => (await connectors()).length === 0);
  }
  await api.updateAlertSettings({ body: { offlineSeconds: 3600 } });
  await leave(await connect());
  expect(await statesOf(agent)).toEqual([]);
  await api.updateAlertSettings({ body: { offlineSeconds: 0 } });
  await eventually(async () => expect(await statesOf(agent)).toEqual(["agent.offline open"]));
  const back = await connect();
  expect(await statesOf(agent)).toEqual(["agent.offline resolved"]);
  await leave(back);
  await eventually(async () =>
    expect(await statesOf(agent)).toEqual(["agent.offline resolved", "agent.offline open"]),
  );
});

describe("a destination", () => {
  async function destination(events, answer = undefined) {
    await lookNow();
    const receiver = await startReceiver(answer);
    return {
      ...(await api.createAlertDestination({ body: { url: `${receiver.url}/T0KEN`, events } })),
      receiver,
    };
  }
  const deliveriesOf = async (task) => (await alertsOf(task))[0].deliveries;

  test("is sent its types alone, signed and readable, again after a failure, and past a dead one", async () => {
    const statuses = [500];
    const [dead, flaky, other] = [
      await destination(["approval.waiting"], () => {}),
      await destination(["Approval.Waiting "], () => statuses.pop() ?? 204),
      await destination(["agent.offline"]),
    ];
    const task = await send(
      await owner.issueKey((await newAgent({ name: "<!channel> & co" })).id),
      "/approve",
    );
    await eventually(() => flaky.receiver.requests.length === 2);
    const [first, second] = flaky.receiver.requests;
    expect(second.headers["webhook-id"]).toBe(first.headers["webhook-id"]);
    expect(new Webhook(flaky.secret).verify(second.body, second.headers)).toEqual({
      type: "approval.waiting",
      timestamp: (await alertsOf(task))[0].createdAt,
      data: { agentId: expect.any(String), agentName: "<!channel> & co", taskId: task.id },
      text: `&lt;!channel&gt; &amp; co is waiting for approval of a tool call. ${berth.services.config.publicUrl}/tasks/${task.id}`,
    });
    await eventually(async () =>
      expect(await deliveriesOf(task)).toMatchObject([
        { destinationId: dead.id },
        { state: "delivered", failures: 1 },
      ]),
    );
    for (const params of [dead, flaky, other]) await api.deleteAlertDestination({ params });
  });

  test("is given up after a day, and sent what it missed once its URL is corrected", async () => {
    const [wrong, right] = [await destination(["approval.waiting"], () => 404), await startReceiver()];
    const task = await send(await owner.issueKey(agent.id), "/approve");
    await lookNow();
    await db.alertDelivery.updateMany({
      where: { destinationId: wrong.id },
      data: { failingSince: new Date(0) },
    });
    await eventually(async () =>
      expect(await deliveriesOf(task)).toMatchObject([
        { state: "gave-up", error: "The endpoint answered 404." },
      ]),
    );
    await api.updateAlertDestination({ params: wrong, body: { url: right.url } });
    await eventually(() => expect(right.requests[0].body).toContain(task.id));
    const seen = [await api.listAudit(), await api.listRaisedAlerts(), await db.alertDestination.findMany()];
    expect(JSON.stringify(seen)).not.toContain("T0KEN");
  });

  test("is sent a test with its newest secret, and the owner is told the answer", async () => {
    const params = await destination(["agent.offline"]);
    const { secret } = await api.rotateAlertDestination({ params });
    expect(await api.testAlertDestination({ params })).toEqual({ ok: true });
    const [{ body, headers }] = params.receiver.requests;
    expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: "alert.test" });
    params.receiver.answer = () => 403;
    expect(await api.testAlertDestination({ params })).toEqual({
      ok: false,
      error: "The endpoint answered 403.",
    });
  });

  test("is refused for a type that does not exist, and for none", async () => {
    const fieldsOf = async (events) =>
      (await refusal(api.createAlertDestination({ body: { url: berth.url, events } }))).fields;
    expect([await fieldsOf(["budget"]), await fieldsOf([])]).toEqual([["events[0]"], ["events"]]);
  });

  test("is added by the manual's command, and sent what the manual shows", async () => {
    await lookNow();
    const [manual, receiver] = [readFileSync("docs/alerts.md", "utf8"), await startReceiver()];
    const block = (language) => manual.split(`\`\`\`${language}\n`)[1].split("```")[0];
    const command = block("sh").replace("https://ops.example.com", receiver.url);
    await launch("sh", ["-c", command], { BERTH_URL: berth.url, BERTH_TOKEN: owner.token }).exited;
    const customer = await api.createCustomer({ body: { name: "Acme", budget: monthly(125) } });
    await send(await owner.issueKey(agent.id, { customerId: customer.id }), "1");

    const fieldsOf = (json) => [JSON.parse(json), JSON.parse(json).data].map((each) => Object.keys(each));
    await eventually(() => expect(fieldsOf(receiver.requests[0].body)).toEqual(fieldsOf(block("json"))));
  });
});
