import { v7 } from "uuid";
import { beforeAll, describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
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
      { name: "Thinker", tasks: 2, costMicroUsd: 10, outputTokens: 5 },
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
