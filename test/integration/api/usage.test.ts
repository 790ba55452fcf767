import { v7 } from "uuid";
import { beforeAll, describe, expect, test } from "vitest";
import type { EngineDeps } from "@/server/tasks/deps";
import { deleteOldTasks } from "@/server/tasks/upkeep/expire";
import { startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { host, tokenPrices } from "@/test/support/hosting";
import { hostOn } from "@/test/support/model-agent";
import { startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";

let berth, owner, echo, echoKey, thinker, thinkerKey, paid;

/** A ledger row from the past, which no call could write. */
const entry = (createdAt: string, amount: number) => ({
  id: v7(),
  idempotencyKey: v7(),
  workspaceId: owner.workspaceId,
  agentId: echo.id,
  keyId: echoKey.id,
  taskId: v7(),
  turn: 1,
  kind: amount < 0 ? "refund" : "charge",
  amount,
  inputTokens: 0,
  outputTokens: 0,
  estimated: false,
  createdAt,
});

beforeAll(async () => {
  berth = await startBerth();
  owner = await signUp(berth.url);
  const model = await startModelServer();
  const provider = await owner.api.createProvider({
    body: { name: "Local", kind: "openai-compatible", baseUrl: model.baseUrl },
  });
  echo = await owner.createAgent({ name: '=HYPERLINK("x")', priceMicroUsd: { perTask: 30 } });
  echoKey = await owner.issueKey(echo.id, { name: "客户;@SUM(A1), Ltd", budgetMicroUsd: 60 });
  thinker = await owner.createAgent({
    name: "Thinker",
    runtime: { kind: "model", providerId: provider.id, model: "scripted" },
    priceMicroUsd: { perMillionInputTokens: 10_000_000 },
  });
  thinkerKey = await owner.issueKey(thinker.id);

  paid = await caller(echoKey).send("One");
  for (const text of ["Two", "Over budget"]) await caller(echoKey).send(text);
  model.play({ text: "Fine", usage: { input: 1, output: 5 } }, { status: 400 });
  for (const text of ["Works", "Fails"]) await caller(thinkerKey).send(text);

  const data = [
    entry("2024-03-10T04:59:59.999Z", 1),
    entry("2024-03-10T05:00:00Z", 20),
    entry("2024-03-11T03:59:59Z", 300),
    entry("2024-03-11T04:00:00Z", -4000),
    ...Array.from({ length: 2100 }, () => entry("2023-01-01T12:00:00Z", 2)),
  ];
  await berth.services.db.ledgerEntry.createMany({ data });
});

describe("usage", () => {
  test("adds up the last 30 days, in all and by agent and key", async () => {
    const { total, days, agents, keys } = await owner.api.getUsage();
    expect(total).toMatchObject({ tasks: 5, completed: 3, failed: 1, rejected: 1, costMicroUsd: 70 });
    expect(days).toHaveLength(30);
    expect(days[0]).toMatchObject({ tasks: 0, costMicroUsd: 0, meanLatencyMs: null });
    expect(days.reduce((sum, day) => sum + day.tasks, 0)).toBe(5);
    expect(agents).toMatchObject([
      { id: echo.id, tasks: 3, costMicroUsd: 60 },
      { name: "Thinker", deleted: false, tasks: 2, costMicroUsd: 10, outputTokens: 5 },
    ]);
    expect(keys.map(({ id }) => id)).toEqual([echoKey.id, thinkerKey.id]);
  });

  test("takes its latency from the tasks that completed", async () => {
    const [task] = (await owner.api.listTasks({ query: { keyId: thinkerKey.id, state: "completed" } })).items;
    const { total } = await owner.api.getUsage({ query: { keyId: thinkerKey.id, agentId: thinker.id } });
    expect(total).toMatchObject({
      tasks: 2,
      meanLatencyMs: Date.parse(task.statusAt) - Date.parse(task.createdAt),
    });
  });

  test("counts days in the reader's zone, also the day that is 23 hours long", async () => {
    const costs = async (timeZone) => {
      const { days } = await owner.api.getUsage({
        query: { from: "2024-03-09", to: "2024-03-11", timeZone },
      });
      return days.map(({ costMicroUsd }) => costMicroUsd);
    };
    expect(await costs("america/new_york")).toEqual([1, 320, -4000]);
    expect(await costs("UTC")).toEqual([0, 21, -3700]);
    expect(await refusal(costs("Mars/Olympus"))).toMatchObject({ fields: ["timeZone"] });
  });

  test("covers a calendar month", async () => {
    const of = (month) => owner.api.getUsage({ query: { month, timeZone: "Asia/Tokyo" } });
    const { total, days } = await of(" 2024-03 ");
    expect([total.costMicroUsd, days.length, days[0].day]).toEqual([-3679, 31, "2024-03-01"]);
    for (const month of ["2024-13", "March", "2024-03-01", "0001-01"])
      expect(await refusal(of(month)), month).toMatchObject({ status: 400, fields: ["month"] });
  });
});

describe("the ledger", () => {
  test("is looked up by task, key and idempotency key", async () => {
    const list = async (query) => (await owner.api.listLedger({ query })).items;
    expect(await list({ taskId: paid.id })).toHaveLength(2);
    expect(await list({ idempotencyKey: ` ${paid.id.toUpperCase()}` })).toMatchObject([
      { idempotencyKey: paid.id, taskId: paid.id, keyId: echoKey.id, kind: "charge", amountMicroUsd: 30 },
    ]);
    expect((await list({ keyId: thinkerKey.id })).map(({ amountMicroUsd }) => amountMicroUsd)).toEqual([
      0, 10,
    ]);
  });

  const exported = async (query) =>
    Buffer.from(await (await owner.api.exportLedger({ query })).arrayBuffer()).toString();

  test("exports as CSV in which amounts stay numbers and formulas stay text", async () => {
    const [header, row, end] = (
      await exported({ from: "2024-03-11T04:00:00Z", to: "2025-01-01T00:00:00Z" })
    ).split("\r\n");
    expect(header).toMatch(/^\uFEFF"time_utc","kind","amount_usd","amount_micro_usd","agent","key",/);
    expect(row).toContain(
      `2024-03-11 04:00:00,"refund",-0.004,-4000,"'=HYPERLINK(""x"")","客户;@SUM(A1), Ltd",0,0,FALSE,`,
    );
    expect(end).toBe("");
  });

  test("exports every row once, across pages, and the header alone when there is none", async () => {
    const rows = (await exported({ to: "2024-01-01T00:00:00Z" })).trim().split("\r\n").slice(1);
    expect([rows.length, new Set(rows).size]).toEqual([2100, 2100]);
    expect(rows[0]).toContain(",0.000002,2,");
    expect((await exported({ taskId: v7() })).trim().split("\r\n")).toEqual([
      expect.stringContaining("time_utc"),
    ]);
  });
});

test("a model's cached and reasoning tokens, a cut charge and a child's parent reach the ledger, its CSV and usage", async () => {
  const owner = await signUp(berth.url);
  const child = await hostOn(owner, { service: "anthropic" });
  const { model, runtime } = await hostOn(owner, {});
  const parent = await host(
    owner,
    { ...runtime, askCaller: false, delegateAgentIds: [child.agent.id] },
    { priceMicroUsd: tokenPrices, maxOutputTokens: 100 },
    { budgetMicroUsd: 50_000 },
  );
  child.model.play({ text: "Helped", usage: { input: 100, cached: 60, written: 30, output: 5 } });
  model.script = ({ body, lastText }) =>
    lastText === "Delegate"
      ? { toolCalls: [{ name: body.tools[0].function.name, input: { message: "Help" } }] }
      : { text: "Done", usage: { input: 90_000, cached: 4, output: 20, reasoning: 15 } };
  const task = await parent.send("Delegate");

  const query = { partOf: task.id };
  expect((await owner.api.listLedger({ query })).items).toMatchObject([
    { cacheReadTokens: 4, cacheWriteTokens: 0, reasoningTokens: 15, cut: true, parentTaskId: null },
    { cacheReadTokens: 60, cacheWriteTokens: 30, reasoningTokens: 0, cut: false, parentTaskId: task.id },
    { cut: false, parentTaskId: null },
  ]);
  const csv = (await (await owner.api.exportLedger({ query })).text()).split("\r\n");
  expect(csv.slice(0, 3).map((line) => line.split(",").slice(16, 21).join())).toEqual([
    '"parent_task_id","cache_read_tokens","cache_write_tokens","reasoning_tokens","cut"',
    ",4,0,15,TRUE",
    `"${task.id}",60,30,0,FALSE`,
  ]);
  expect((await owner.api.getUsage()).total).toMatchObject({
    cacheReadTokens: 64,
    cacheWriteTokens: 30,
    reasoningTokens: 15,
    costMicroUsd: 50_000,
  });
});

describe("deleted tasks", () => {
  let owner, agent;
  const inEachZone = () =>
    Promise.all(
      ["UTC", "Asia/Kathmandu", "America/St_Johns"].map((timeZone) =>
        owner.api.getUsage({ query: { month: "2024-03", timeZone } }),
      ),
    );

  beforeAll(async () => {
    owner = await signUp(berth.url);
    agent = await host(owner, { kind: "module", name: "echo" }, { name: "Old" }, { name: "Shop" });
  });

  test("count as before when retention takes them, on the same days in every zone", async () => {
    const { db, config } = berth.services;
    const row = await db.task.findUnique({ where: { id: (await agent.send("Hello")).id } });
    // Kathmandu's day begins at 18:15, and that of St John's at 03:30.
    const data = [
      ["2024-03-01T18:14:59.999Z", "completed", 1001],
      ["2024-03-01T18:15:00.000Z", "completed", 20],
      ["2024-03-01T18:29:00.000Z", "completed", 300],
      ["2024-03-01T03:29:59.999Z", "failed", 5],
      ["2024-03-01T03:30:00.000Z", "rejected", 5],
      ["2024-03-01T03:30:00.000Z", "canceled", 5],
    ].map(([at, state, ms]: [string, string, number]) => ({
      ...row,
      id: v7(),
      state,
      createdAt: new Date(at),
      statusAt: new Date(Date.parse(at) + ms),
      // Retention leaves such a task alone.
      unsettled: true,
    }));
    await db.task.createMany({ data });
    const before = await inEachZone();
    expect(before.map(({ days }) => [days[0].tasks, days[1].tasks])).toEqual([
      [6, 0],
      [4, 2],
      [5, 0],
    ]);
    expect(before[0].total).toMatchObject({ completed: 3, failed: 1, rejected: 1, meanLatencyMs: 440 });

    for (const { id } of data) {
      await db.task.update({ where: { id }, data: { unsettled: false } });
      await deleteOldTasks({ db, config } as EngineDeps);
    }
    expect((await owner.api.listTasks()).items).toHaveLength(1);
    expect(await inEachZone()).toEqual(before);
  });

  test("count as before when they go with their agent", async () => {
    const { total, days } = await owner.api.getUsage();
    expect(total.tasks).toBe(1);
    await owner.api.deleteAgent({ params: agent.agent });
    expect(await owner.api.getUsage()).toMatchObject({ total, days });
  });

  test("keep the names of their agent and key, which are marked as deleted", async () => {
    const [agentId, keyId] = [agent.agent.id, agent.access.id];
    expect(await owner.api.getUsage({ query: { agentId, keyId } })).toMatchObject({
      agents: [{ name: "Old", deleted: true, tasks: 1 }],
      keys: [{ name: "Shop", deleted: true }],
    });
    expect((await owner.api.listLedger()).items).toMatchObject([
      { agentName: "Old", agentDeleted: true, keyName: "Shop", keyDeleted: true },
    ]);
    expect((await owner.api.listDeleted()).items).toEqual([
      { id: keyId, name: "Shop", agentId },
      { id: agentId, name: "Old", agentId: null },
    ]);
  });
});
