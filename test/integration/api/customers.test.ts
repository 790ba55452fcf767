import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { checkBooks } from "@/server/tasks/check-books";
import { startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { lifetime, monthly, setMonth } from "@/test/support/months";
import { refusal, signUp } from "@/test/support/owner";

const berth = await startBerth();
const owner = await signUp(berth.url);
const { api } = owner;
const priced = { priceMicroUsd: { perTask: 100 } };
const agent = await owner.createAgent(priced);

beforeEach(() => setMonth(berth.services, "2030-01"));
afterAll(async () => expect(await checkBooks(berth.services.db)).toEqual([]));

async function begin(body = {}, ofKey = {}) {
  const customer = await api.createCustomer({ body: { name: "Acme", ...body } });
  const key = await owner.issueKey(agent.id, { customerId: customer.id, ...ofKey });
  return { customer, key, send: () => caller(key).send("Hello") };
}

const audited = async ({ id }) =>
  (await api.listAudit({ query: { targetId: id } })).items.map(({ summary }) => summary.replace(/^\S+ /, ""));

describe("a customer", () => {
  test("is found by a part of its name or by its external id, which no other may have", async () => {
    const { customer } = await begin({ name: " 100% Tea ", externalId: " cus_1 " });
    await begin({ name: "1000 Teas" });
    for (const query of [{ q: "0% tea" }, { q: "CUS_" }, { externalId: "cus_1" }])
      expect((await api.listCustomers({ query })).items).toMatchObject([{ id: customer.id, activeKeys: 1 }]);

    const twin = () => api.createCustomer({ body: { name: "Twin", externalId: "cus_1" } });
    expect(await refusal(twin())).toMatchObject({ status: 409, fields: ["externalId"] });
    await api.deleteCustomer({ params: customer });
    await twin();
  });

  test.each([
    [{ amountMicroUsd: 1.5, period: "month" }, "budget.amountMicroUsd"],
    [{ amountMicroUsd: -1, period: "month" }, "budget.amountMicroUsd"],
    [{ amountMicroUsd: 1, period: "week" }, "budget.period"],
    [{ amountMicroUsd: 1 }, "budget.period"],
  ])("is refused the budget %j", async (budget, field) => {
    expect(await refusal(begin({ budget }))).toMatchObject({ status: 400, fields: [field] });
  });

  test("can be given a budget below what it has spent, with a warning, and the log says who did", async () => {
    const { customer: params, send } = await begin({ budget: monthly(1_000_000) });
    await send();
    const body = { budget: { amountMicroUsd: 50, period: " Month" } };
    expect((await refusal(api.updateCustomer({ params, body, onWarning: "refuse" }))).status).toBe(409);
    expect(await api.updateCustomer({ params, body })).toMatchObject({
      budget: { ...monthly(50), spentMicroUsd: 100, leftMicroUsd: 0, renewsAt: "2030-02-01T00:00:00.000Z" },
      warnings: [expect.stringMatching(/Acme.*\$0.0001 is spent or held this month.*2030-02-01/)],
    });
    expect((await send()).status.state).toBe("TASK_STATE_REJECTED");
    expect(await audited(params)).toEqual([
      "changed the customer “Acme”: monthly budget from $1.00 to $0.00005.",
      "added the customer “Acme”: monthly budget $1.00.",
    ]);
  });

  test("that loses its budget warns of a chat link that nothing bounds any more", async () => {
    const { customer: params, key } = await begin({ budget: monthly(100) });
    await api.createChatLink({ params: key, body: {} });
    const { warnings } = await api.updateCustomer({ params, body: { budget: null } });
    expect(warnings).toEqual([expect.stringContaining("chat link")]);
  });

  test("that is deleted names the keys that it lets go, takes no more, and keeps its statement", async () => {
    const { customer: params, key, send } = await begin({ budget: monthly(100) }, { name: "Shop" });
    await send();
    const { message } = await refusal(api.deleteCustomer({ params, onWarning: "refuse" }));
    expect(message).toMatch(/the key Shop will go on working.*No budget will bound the key Shop/);

    await api.deleteCustomer({ params });
    expect((await send()).status.state).toBe("TASK_STATE_COMPLETED");
    expect(await api.getStatement({ params })).toMatchObject({ totalMicroUsd: 100 });
    const idsOf = async (status) =>
      (await api.listCustomers({ query: { status } })).items.map(({ id }) => id);
    expect(await idsOf("active")).not.toContain(params.id);
    expect(await idsOf("deleted")).toContain(params.id);
    const rejoin = api.updateKey({ params: key, body: { customerId: params.id } });
    expect(await refusal(rejoin)).toMatchObject({ status: 400, fields: ["customerId"] });
  });

  test("of another workspace cannot be given a key", async () => {
    const foreign = await (await signUp(berth.url)).api.createCustomer({ body: { name: "Theirs" } });
    expect(await refusal(owner.issueKey(agent.id, { customerId: foreign.id }))).toMatchObject({
      fields: ["customerId"],
    });
  });
});

describe("a key", () => {
  test("that moves leaves its tasks and its ledger rows where they were", async () => {
    const { customer: first, key, send } = await begin({ budget: monthly(1000) });
    const second = await api.createCustomer({ body: { name: "Bolt", budget: monthly(100) } });
    const before = await send();
    await api.updateKey({ params: key, body: { customerId: second.id } });
    const after = await send();

    for (const [{ id: customerId }, task] of [
      [first, before],
      [second, after],
    ]) {
      const query = { customerId };
      expect((await api.listTasks({ query })).items).toMatchObject([{ id: task.id, customerId }]);
      expect((await api.listLedger({ query })).items).toMatchObject(
        Array(2).fill({ taskId: task.id, customerId }),
      );
    }
    expect((await api.listKeys({ query: { customerId: second.id } })).items).toMatchObject([{ id: key.id }]);
    expect((await audited(key))[0]).toMatch(/customer from “Acme” to “Bolt”/);

    const warningsOf = async (customerId) =>
      (await api.updateKey({ params: key, body: { customerId } })).warnings;
    expect(await warningsOf(null)).toEqual([expect.stringMatching(/leaves its customer's budget/)]);
    expect(await warningsOf(second.id)).toEqual([
      expect.stringMatching(/Nothing is left of the budget of Bolt/),
    ]);
  });

  test("with a monthly budget has no `budgetMicroUsd`, and its `spentMicroUsd` is still for life", async () => {
    const key = await owner.issueKey(agent.id, { budget: monthly(100) });
    await caller(key).send("Hello");
    await setMonth(berth.services, "2030-02");
    await caller(key).send("Hello");
    expect(await api.updateKey({ params: key, body: { budgetMicroUsd: null } })).toMatchObject({
      budgetMicroUsd: null,
      spentMicroUsd: 200,
      budget: { ...monthly(100), spentMicroUsd: 100 },
    });
    const tooLow = api.updateKey({ params: key, body: { budget: lifetime(199) } });
    expect(await refusal(tooLow)).toMatchObject({ fields: ["budget.amountMicroUsd"] });
  });

  test("that is sent back whole takes the budget field that was changed, and refuses two that disagree", async () => {
    const params = await owner.issueKey(agent.id, { budgetMicroUsd: 100 });
    const save = async (change) =>
      api.updateKey({ params, body: { ...(await api.getKey({ params })), ...change } });
    expect((await save({ budgetMicroUsd: 200 })).budget).toMatchObject(lifetime(200));
    expect((await save({ budget: monthly(300) })).budget).toMatchObject(monthly(300));
    expect((await save({ name: "Renamed" })).budget).toMatchObject(monthly(300));
    expect(await refusal(save({ budget: monthly(1), budgetMicroUsd: 2 }))).toMatchObject({
      fields: ["budgetMicroUsd"],
    });
  });

  test("reads what is left of its own budgets, and a stranger reads nothing", async () => {
    const read = (key) =>
      fetch(`${berth.url}/api/a2a/budget`, { headers: { authorization: `Bearer ${key}` } });
    const { key, send } = await begin({ budget: monthly(250) }, { budgetMicroUsd: 1000 });
    await send();
    const used = { spentMicroUsd: 100, heldMicroUsd: 0 };
    expect(await (await read(key.key)).json()).toEqual({
      leftMicroUsd: 150,
      budgets: [
        { owner: "key", ...lifetime(1000), ...used, leftMicroUsd: 900, renewsAt: null },
        {
          owner: "customer",
          ...monthly(250),
          ...used,
          leftMicroUsd: 150,
          renewsAt: "2030-02-01T00:00:00.000Z",
        },
      ],
    });
    const unbounded = await owner.issueKey(agent.id);
    expect(await (await read(unbounded.key)).json()).toEqual({ leftMicroUsd: null, budgets: [] });
    expect((await read(owner.token)).status).toBe(401);
  });
});

describe("a statement", () => {
  test("has a line for each agent and key, equals the ledger, and never changes once its month has ended", async () => {
    const { customer: params, key, send } = await begin({ externalId: "cus_2" });
    const other = await owner.createAgent({ name: "Other", priceMicroUsd: { perTask: 7 } });
    await Promise.all([
      send(),
      send(),
      caller(await owner.issueKey(other.id, { customerId: params.id })).send("Hi"),
    ]);
    const read = () => api.getStatement({ params, query: { month: "2030-01" } });
    const running = await read();
    expect(running).toMatchObject({
      final: false,
      externalId: "cus_2",
      totalMicroUsd: 207,
      lines: [
        {
          agentName: "Echo",
          keyId: key.id,
          tasks: 2,
          chargedMicroUsd: 200,
          refundedMicroUsd: 0,
          totalMicroUsd: 200,
        },
        { agentName: "Other", tasks: 1, totalMicroUsd: 7 },
      ],
    });

    await setMonth(berth.services, "2030-02");
    expect(await read()).toEqual({ ...running, final: true });
    await send();
    await api.updateKey({ params: key, body: { name: "Renamed", customerId: null } });
    await api.updateCustomer({ params, body: { name: "Renamed" } });
    await api.deleteAgent({ params: other });
    expect(await read()).toEqual({ ...running, final: true });
    expect(await api.getStatement({ params })).toMatchObject({ month: "2030-02", totalMicroUsd: 100 });

    const { from, to } = running;
    const { items } = await api.listLedger({ query: { customerId: params.id, from, to } });
    expect(items.reduce((sum, row) => sum + row.amountMicroUsd, 0)).toBe(207);
  });

  test("keeps names as text in a spreadsheet", async () => {
    const name = '=HYPERLINK("x");契約';
    const { customer: params, send } = await begin({ name, externalId: "+1" }, { name: "@key" });
    await send();
    const headers = { authorization: `Bearer ${owner.token}` };
    const response = await fetch(api.urlOf("exportStatement", { params }), { headers });
    const [heading, line] = Buffer.from(await response.arrayBuffer())
      .toString()
      .split("\r\n");
    expect(heading).toMatch(/^\ufeff"month","customer","external_id","agent","key"/);
    expect(line).toContain(
      `"2030-01","'=HYPERLINK(""x"");契約","'+1","Echo","'@key",1,0,0,0.0001,100,0,100,`,
    );
  });

  test.each(["2030-13", "January", "2030-01-01"])("is refused for the month %j", async (month) => {
    const params = await api.createCustomer({ body: { name: "Acme" } });
    expect(await refusal(api.getStatement({ params, query: { month } }))).toMatchObject({
      fields: ["month"],
    });
  });
});
