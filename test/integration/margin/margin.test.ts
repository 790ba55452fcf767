import { ServerResponse } from "node:http";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, caller, collect, userMessage } from "@/test/support/caller";
import { host, modelRuntime } from "@/test/support/hosting";
import { prices } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";
import { drivers, has } from "../ways/driver";

const berth = await startBerth({ BERTH_MODULES_DIR: join(import.meta.dirname, "modules") });
const owner = await signUp(berth.url);
const { api } = owner;
const model = await startModelServer();
beforeEach(() => void (model.script = () => ({ text: "Done", usage: { input: 1000, output: 100 } })));
const { providerId, ...base } = await modelRuntime(owner, model);

/** A call of 1,000 and 100 tokens costs its owner 740 on `own`. Its caller pays 1,200, and 100 for the task. */
const own = { model: "own", perMillionInputTokens: 600_000, perMillionOutputTokens: 1_400_000 };
/** The same call costs 79,194,507 on `dear`, a figure that turns up nowhere by chance. */
const dear = { model: "dear", perMillionInputTokens: 71_357_913_000, perMillionOutputTokens: 78_365_940_000 };
await api.updateProvider({ params: { id: providerId }, body: { modelPrices: [own, dear] } });

const runtimeOf = (name: string) => ({ ...base, providerId, model: name });
const hostModel = (name: string, key = {}) => host(owner, runtimeOf(name), { priceMicroUsd: prices }, key);
const hostModule = (name: string) =>
  host(
    owner,
    { kind: "module", name: "nosy" },
    { models: [{ providerId, model: name }], priceMicroUsd: prices },
  );
const costsOf = async (agent, task) =>
  (await agent.ledger(task.id)).map((row) => [row.amountMicroUsd, row.providerCostMicroUsd]);
const totalOf = async ({ agent }) => (await api.getUsage({ query: { agentId: agent.id } })).total;

describe("a model call's row", () => {
  test("has the list price, with cached tokens at their own rate, in the ledger and its CSV", async () => {
    const agent = await hostModel("gpt-4o-2024-08-06");
    model.play({ text: "Done", usage: { input: 1000, cached: 400, output: 100, reasoning: 30 } });
    const task = await agent.send("Hello");
    // $2.50, $1.25 and $10 for a million.
    expect(await costsOf(agent, task)).toEqual([
      [1200, 1500 + 500 + 1000],
      [100, null],
    ]);
    const [header, price, call] = (
      await (await api.exportLedger({ query: { taskId: task.id } })).text()
    ).split("\r\n");
    expect([header, call, price].map((line) => line.split(",").slice(-2))).toEqual([
      ['"model"', '"provider_cost_micro_usd"'],
      ['"gpt-4o-2024-08-06"', "3000"],
      ['"gpt-4o-2024-08-06"', ""],
    ]);
  });

  test("has an unknown cost, and so leaves the margin unknown, until the owner gives a price", async () => {
    const runtime = await modelRuntime(owner, model);
    const agent = await host(owner, runtime, { priceMicroUsd: prices });
    expect((await costsOf(agent, await agent.send("One")))[0]).toEqual([1200, null]);
    expect(await totalOf(agent)).toMatchObject({
      providerCostMicroUsd: null,
      marginMicroUsd: null,
      unpricedCalls: 1,
    });

    await api.updateProvider({
      params: { id: runtime.providerId },
      body: { modelPrices: [{ ...own, model: " Scripted " }] },
    });
    expect((await costsOf(agent, await agent.send("Two")))[0]).toEqual([1200, 740]);
    expect(await totalOf(agent)).toMatchObject({
      providerCostMicroUsd: 740,
      marginMicroUsd: null,
      unpricedCalls: 1,
    });
  });

  test("has what an empty answer cost, though its caller pays nothing, and nothing for a refused request", async () => {
    const agent = await hostModel("own");
    model.play({ text: "", usage: { input: 1000, output: 100 } }, { status: 401 });
    expect(await costsOf(agent, await agent.send("Empty"))).toEqual([[0, 740]]);
    expect(await costsOf(agent, await agent.send("Refused"))).toEqual([[0, 0]]);
  });

  test("has an estimate when the call is canceled", async () => {
    const agent = await hostModel("own");
    model.play({ text: ["Half an answer", gate()] });
    const task = await agent.start("Hello");
    await eventually(async () => answerOf(await agent.getTask(task.id)) !== "");
    await agent.cancel(task.id);
    const [row] = await agent.ledger(task.id);
    expect(row).toMatchObject({
      estimated: true,
      outputTokens: 4,
      providerCostMicroUsd: Math.round(row.inputTokens * 0.6 + 5.6),
    });
  });

  test("has its cost when a module made the call, or saw it break off", async () => {
    const agent = await hostModule("own");
    await agent.send("Hello");
    expect(await totalOf(agent)).toMatchObject({
      revenueMicroUsd: 1300,
      providerCostMicroUsd: 740,
      marginMicroUsd: 560,
    });

    model.play({ text: "Half an answer", cut: "drop" });
    const [lost] = await agent.ledger((await agent.send("Again")).id);
    expect(lost).toMatchObject({ outcome: "void", amountMicroUsd: 0, model: "own" });
    expect(lost.providerCostMicroUsd).toBeGreaterThan(0);
    expect(await totalOf(agent)).toMatchObject({
      revenueMicroUsd: 1300,
      lostCostMicroUsd: lost.providerCostMicroUsd,
    });
  });
});

test("usage gives revenue, cost and margin by agent, customer and model, with what a refunded turn cost", async () => {
  const customer = await api.createCustomer({ body: { name: "Acme" } });
  const query = { customerId: customer.id };
  const [seller, echo] = [
    await hostModel("own", query),
    await host(owner, { kind: "module", name: "echo" }, { priceMicroUsd: { perTask: 7 } }, query),
  ];
  await seller.send("Works");
  await echo.send("Hello");
  model.play(
    { toolCalls: [{ name: "no_such_tool", input: {} }], usage: { input: 1000, output: 100 } },
    { status: 401 },
  );
  await seller.send("Fails at its second step");

  const sold = {
    revenueMicroUsd: 1300,
    refundedMicroUsd: 1200,
    providerCostMicroUsd: 1480,
    lostCostMicroUsd: 740,
    marginMicroUsd: -180,
  };
  const echoed = { revenueMicroUsd: 7, providerCostMicroUsd: 0, marginMicroUsd: 7 };
  expect(await api.getUsage({ query })).toMatchObject({
    total: { costMicroUsd: 1307, revenueMicroUsd: 1307, marginMicroUsd: -173, unpricedCalls: 0 },
    agents: [
      { id: seller.agent.id, ...sold },
      { id: echo.agent.id, ...echoed },
    ],
    customers: [{ id: customer.id, name: "Acme", tasks: 3, marginMicroUsd: -173 }],
    models: [
      { model: "own", ...sold },
      { model: null, ...echoed },
    ],
  });
});

test("a save says when it starts to lose money, be it the agent's or its provider's", async () => {
  const runtime = { ...(await modelRuntime(owner, model)), model: "gpt-4o-2024-08-06" };
  const params = { id: runtime.providerId };
  const losing = [
    expect.stringContaining("Echo loses money on gpt-4o-2024-08-06. A million input tokens cost you"),
  ];
  const agent = await owner.createAgent({ runtime, priceMicroUsd: prices });
  expect(agent.warnings).toEqual(losing);
  expect(await api.updateAgent({ params: agent, body: { ...agent, description: "New" } })).not.toHaveProperty(
    "warnings",
  );

  const reprice = (modelPrices) => api.updateProvider({ params, body: { modelPrices } });
  expect(await reprice([{ ...own, model: runtime.model }])).not.toHaveProperty("warnings");
  expect(await api.getModelPrice({ params, query: { model: runtime.model } })).toMatchObject({
    list: { perMillionInputTokens: 2_500_000 },
    override: { perMillionInputTokens: 600_000 },
  });
  expect(await reprice(null)).toMatchObject({ modelPrices: [], warnings: losing });
  expect(await refusal(reprice([own, { ...own, model: "OWN" }]))).toMatchObject({
    fields: ["modelPrices[1].model"],
  });
});

describe("the provider's cost", () => {
  const telltale = /provider.?cost|tariff|margin.?micro|7.?9.?194.?507|71.?357.?913|78.?365.?94/i;

  /** All that servers in this process write from now on, headers included, by the request's path. */
  function tapReplies() {
    const spies = (["write", "end"] as const).map((name) => vi.spyOn(ServerResponse.prototype, name));
    onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
    const textOf = (chunk) => (chunk instanceof Uint8Array ? Buffer.from(chunk).toString() : chunk);
    return (path: RegExp) =>
      spies
        .flatMap(({ mock }) => mock.contexts.map((response, i) => ({ response, chunk: mock.calls[i][0] })))
        .flatMap(({ response, chunk }) =>
          path.test(response.req.url) ? [response._header, textOf(chunk)] : [],
        )
        .join("\n");
  }

  test("reaches no module, Card, stream, list or webhook", async () => {
    const [agent, receiver] = [await hostModule("dear"), await startReceiver()];
    const message = () => userMessage("Hello", { contextId: "talk" });
    const events = await collect(agent.stream("SendStreamingMessage", { message: message() }));
    const configuration = { taskPushNotificationConfig: { url: receiver.url } };
    const { task } = await agent.call("SendMessage", { message: message(), configuration });
    expect(answerOf(task)).toContain("inputTokens: 1000");
    await eventually(() => receiver.requests.at(-1).body.includes("receipt"));

    const card = await (await fetch(agent.access.cardUrl)).json();
    const list = await caller(agent.access).call("ListTasks", { includeArtifacts: true });
    expect(JSON.stringify([events, task, card, list, receiver.requests])).not.toMatch(telltale);
  });

  test.each(drivers)("reaches no caller by $name", async (driver) => {
    const { access: key } = await hostModel("dear");
    const repliesTo = tapReplies();
    const client = await driver.connect({ url: `${berth.url}/api`, key, owner });
    expect(await client.send("Hello")).toMatchObject({ ok: true, text: "Done" });
    if (has(driver, "stream")) await client.send("Again", { onText() {} });
    await api.listLedger({ query: { keyId: key.id } });

    expect(repliesTo(/^\/api\/v1/)).toMatch(/79194507/);
    expect(repliesTo(/^\/api\/(?!v1)/)).not.toMatch(telltale);
  });
});
