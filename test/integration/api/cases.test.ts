import { describe, expect, test } from "vitest";
import { checkBooks } from "@/server/tasks/check-books";
import { eventually, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { runCases, untilEnded } from "@/test/support/cases";
import { filePart, modelRuntime } from "@/test/support/hosting";
import { startMcpServer } from "@/test/support/mcp-server";
import { ask } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";

const berth = await startBerth();
const owner = await signUp(berth.url);
const { api } = owner;
const mcp = await startMcpServer();
const never = gate();
const model = await startModelServer(({ body, lastText }) => {
  if (body.model === "judge") {
    const { rubric, answer } = JSON.parse(lastText);
    return rubric === "Mumble"
      ? "Hm."
      : JSON.stringify({ reason: "I read it.", passed: answer.includes(rubric) });
  }
  if (lastText === "Ask") return ask("Which?");
  if (lastText === "Add") return { toolCalls: [{ name: "add", input: { a: 1, b: 2 } }] };
  if (lastText === "Pay") return { toolCalls: [{ name: "transfer", input: { amount: 5 } }] };
  if (lastText === "Hang") return { text: [never] };
  if (lastText === "Count") return `${body.messages.filter(({ role }) => role === "user").length} messages`;
  return lastText.startsWith("{") ? lastText : `${body.model}: ${lastText}`;
});
const runtime = await modelRuntime(owner, model);
const { id: serverId } = await api.createMcpServer({ body: { name: "Tools", url: mcp.url } });
const tools = [
  { serverId, name: "add" },
  { serverId, name: "transfer", needsApproval: true },
];

async function agentWith(cases, fields = {}) {
  const agent = await owner.createAgent({ runtime, ...fields });
  for (const [index, each] of cases.entries())
    await api.createCase({ params: agent, body: { name: `Case ${index}`, ...each } });
  return agent;
}

const verdicts = (run, side = "live") => run.cases.map((each) => each[side].verdict);
const failed = (result) => result.checks.filter(({ passed }) => !passed);

describe("a run", () => {
  test("passes and fails a case by each kind of expectation", async () => {
    const schema = { type: "object", required: ["total"] };
    const pairs = [
      ["Hi", { contains: ["scripted", "Hi"] }, { contains: "hi" }],
      ["Hi", { lacks: "Bye" }, { lacks: "HI" }],
      ["Hi", { matches: "/^SCRIPTED/i" }, { matches: "^Hi" }],
      ['{"total":1}', { schema }, { schema: { ...schema, required: ["tax"] } }],
      ["Ask", { state: "input-required", contains: "Which?" }, {}],
      ["Add", { calls: "add" }, { calls: "transfer" }],
      ["Add", { neverCalls: "transfer" }, { neverCalls: "add" }],
      ["Hi", { maxCostMicroUsd: 100 }, { maxCostMicroUsd: 99 }],
      ["Add", { maxSeconds: 600 }, { maxSeconds: 0.0001 }],
    ];
    const cases = pairs.flatMap(([message, ...both]) => both.map((expect) => ({ message, expect })));
    const run = await runCases(
      owner,
      await agentWith(cases, { runtime: { ...runtime, tools }, priceMicroUsd: { perTask: 100 } }),
    );

    expect(verdicts(run)).toEqual(pairs.flatMap(() => ["passed", "failed"]));
    expect(run.cases.map(({ live }) => failed(live).length)).toEqual(pairs.flatMap(() => [0, 1]));
    expect(run).toMatchObject({ draft: null, live: { version: 1, passed: 9, failed: 9 } });
    expect(run.cases[0].live).toMatchObject({
      answer: "scripted: Hi",
      costMicroUsd: 100,
      state: "completed",
    });
    const { items } = await api.listTasks({ query: { agentId: run.agentId } });
    expect(items.filter(({ state }) => !/completed|canceled/.test(state))).toEqual([]);
  });

  test("shows the draft beside the live version, at no customer's cost", async () => {
    const agent = await agentWith([{ message: "Hi", expect: { contains: "better" } }], {
      priceMicroUsd: { perTask: 100 },
    });
    const customer = await api.createCustomer({ body: { name: "Acme" } });
    await owner.issueKey(agent.id, { customerId: customer.id });
    await api.saveDraft({ params: agent, body: { ...agent, runtime: { ...runtime, model: "better" } } });

    const run = await runCases(owner, agent);
    expect(run.cases[0]).toMatchObject({
      live: { verdict: "failed", answer: "scripted: Hi" },
      draft: { verdict: "passed", answer: "better: Hi" },
    });
    expect(await api.getTask({ params: { id: run.cases[0].draft.taskId } })).toMatchObject({
      via: "test",
      draftRevision: 1,
    });
    expect((await api.getStatement({ params: customer })).totalMicroUsd).toBe(0);
    expect((await api.getAgent({ params: agent })).activeKeys).toBe(1);
    expect(await runCases(owner, agent, { only: "draft" })).toMatchObject({
      live: null,
      draft: { passed: 1 },
    });
    expect((await api.listTestRuns({ params: agent })).items).toHaveLength(2);
    expect(await checkBooks(berth.services.db)).toEqual([]);
  });

  test("holds a conversation: it answers a question, and goes on in the same context", async () => {
    const agent = await agentWith([
      { conversation: ["Ask", "That one", "Count"], expect: { matches: "^[23] messages" } },
    ]);
    expect(verdicts(await runCases(owner, agent))).toEqual(["passed"]);
    expect((await api.listTasks({ query: { agentId: agent.id } })).items).toHaveLength(2);
  });

  test("warns of real tools, and runs one that needs approval only if the case says so", async () => {
    const agent = await agentWith([{ message: "Pay", expect: { calls: "transfer" } }], {
      runtime: { ...runtime, tools },
    });
    const transfers = () => mcp.calls.filter(({ tool }) => tool === "transfer").length;
    const warned = async () =>
      (await refusal(api.startTestRun({ params: agent, onWarning: "refuse" }))).message;

    expect(await warned()).toContain("may call the tool add for real");
    expect((await api.listTasks({ query: { agentId: agent.id } })).items).toEqual([]);
    expect([verdicts(await runCases(owner, agent)), transfers()]).toEqual([["passed"], 0]);

    await api.createCase({
      params: agent,
      body: { name: "Approves", message: "Pay", approve: "transfer", expect: { contains: "Sent 5" } },
    });
    expect(await warned()).toContain("the tools add and transfer");
    expect([verdicts(await runCases(owner, agent)), transfers()]).toEqual([["passed", "passed"], 1]);
  });

  test("has a rubric judged by a model, says so, and fails one that gets no verdict", async () => {
    const agent = await agentWith(
      ["Hi", "Bye", "Mumble"].map((rubric) => ({ message: "Hi", expect: { rubric } })),
    );
    const run = await runCases(owner, agent, { judge: { providerId: runtime.providerId, model: "judge" } });
    expect(run.cases.map(({ live }) => live.checks.at(-1))).toMatchObject([
      { passed: true, judgedBy: "judge", detail: "I read it." },
      { passed: false, judgedBy: "judge" },
      { passed: false, detail: expect.stringContaining("no verdict") },
    ]);

    const echo = await agentWith([{ message: "Hi", expect: { rubric: "Kind" } }], {
      runtime: { kind: "module", name: "echo" },
    });
    expect(await refusal(api.startTestRun({ params: echo }))).toMatchObject({
      status: 400,
      fields: ["judge"],
    });
  });

  test("ends a case that hangs, by its time limit or when it is stopped, and cancels its task", async () => {
    const agent = await agentWith([{ message: "Hang", timeoutSeconds: 0.2 }, { message: "Hang" }]);
    const run = await api.startTestRun({ params: agent });
    await eventually(async () =>
      expect(verdicts(await api.getTestRun({ params: run }))).toEqual(["failed", "running"]),
    );
    await api.cancelTestRun({ params: run });
    expect(verdicts(await untilEnded(owner, run))).toEqual(["failed", "canceled"]);
    const { items } = await api.listTasks({ query: { agentId: agent.id } });
    expect(items.map(({ state }) => state)).toEqual(["canceled", "canceled"]);
  });

  test("fails a pattern that would take for ever, and goes on", async () => {
    const agent = await agentWith([
      { message: `${"a".repeat(50)}!`, expect: { matches: "(a+)+$" } },
      { message: "Hi" },
    ]);
    expect(verdicts(await runCases(owner, agent))).toEqual(["failed", "passed"]);
  });
});

describe("a case", () => {
  test("is made from a task with all that its caller sent, and sends that again", async () => {
    const agent = await owner.createAgent();
    const file = filePart("x".repeat(50_000), { filename: "a.txt", mediaType: "text/plain" });
    const parts = [{ text: "Read this" }, { data: { page: 2 } }, file];
    const task = await caller(await owner.issueKey(agent.id)).send("", { parts });

    const saved = await api.saveTaskAsCase({ params: task, body: { expect: { contains: "a.txt" } } });
    expect(saved).toMatchObject({ sourceTaskId: task.id, preview: "Read this", files: 1 });
    expect(await api.getCase({ params: saved })).toMatchObject({
      message: "Read this",
      data: { page: 2 },
      files: [{ name: "a.txt", base64: file.raw }],
    });
    expect(verdicts(await runCases(owner, agent))).toEqual(["passed"]);
  });

  test("marks its earlier results once it is edited, and is in the audit log", async () => {
    const agent = await agentWith([{ message: "Hi" }], { name: "Audited" });
    const run = await runCases(owner, agent);
    const [params] = run.cases;
    const hasChanged = async () => (await api.getTestRun({ params: run })).cases[0].hasChanged;

    await api.updateCase({ params, body: await api.getCase({ params }) });
    expect(await hasChanged()).toBe(false);
    await api.updateCase({ params, body: { name: "Greets", message: "Hello" } });
    expect(await hasChanged()).toBe(true);
    await api.deleteCase({ params });
    expect(
      (await api.listAudit({ query: { limit: 4 } })).items.map(({ summary }) => summary).join("\n"),
    ).toMatch(
      /deleted .*Greets.*Audited.*\n.*changed .*Greets.*Audited.*\n.*ran the test cases of .*Audited/,
    );
  });

  test.each([
    ["name", { name: "Case 0", message: "Hi" }],
    ["message", { name: "Mute" }],
    ["conversation", { name: "Both", message: "Hi", conversation: ["Hi"] }],
    ["expect.matches", { name: "Pattern", message: "Hi", expect: { matches: "(" } }],
    ["expect.schema", { name: "Schema", message: "Hi", expect: { schema: { type: "thing" } } }],
    ["expect", { name: "Misspelt", message: "Hi", expect: { contain: "Hi" } }],
  ])("is refused for its %s", async (field, body) => {
    const agent = await agentWith([{ message: "Hi" }]);
    expect(await refusal(api.createCase({ params: agent, body }))).toMatchObject({
      status: 400,
      fields: [field],
    });
  });
});
