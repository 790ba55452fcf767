import { beforeAll, describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, caller, userMessage } from "@/test/support/caller";
import { watchFeed } from "@/test/support/feed";
import { startMcpServer } from "@/test/support/mcp-server";
import { gate, startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";

let berth, owner, model, runtime, echo, thinker;

async function hire(fields = {}) {
  const agent = await owner.createAgent(fields);
  const key = await owner.issueKey(agent.id);
  return { agent, key, ...caller(key, berth.url) };
}

beforeAll(async () => {
  // Callers' URLs are on another origin, which the dashboard must not depend on.
  berth = await startBerth({
    BERTH_A2A_URL: "http://localhost:9/share/api/a2a",
    BERTH_PUSH_RETRY_SECONDS: 600,
  });
  owner = await signUp(berth.url);
  model = await startModelServer();
  const provider = await owner.api.createProvider({
    body: { name: "Local", kind: "openai-compatible", baseUrl: model.baseUrl },
  });
  runtime = { kind: "model", providerId: provider.id, model: "scripted" };
  echo = await hire();
  thinker = await hire({
    name: "Thinker",
    runtime,
    priceMicroUsd: { perTask: 100, perMillionInputTokens: 1_000_000 },
  });
});

const found = async (query) => (await owner.api.listTasks({ query })).items.map(({ id }) => id);
const timelineOf = async (task) =>
  (await owner.api.getTimeline({ params: task, query: { limit: 500 } })).items;
const until = (task, state) =>
  eventually(async () => (await owner.api.getTask({ params: task })).state === state);

describe("the list of tasks", () => {
  const contextId = "odd \u0000 'context'";
  let plain, odd, asking;

  beforeAll(async () => {
    model.play({ toolCalls: [{ name: "ask_caller", input: { question: "Which one?" } }] });
    plain = await echo.send("Refund 1000 for ÉCOLE");
    odd = await echo.send('Refund 100% of "C:\\temp_1"\u0000', { contextId });
    asking = await thinker.send("Book a flight");
  });

  test("is newest first, with names and whole text", async () => {
    expect((await owner.api.listTasks()).items).toMatchObject([
      { id: asking.id, agentName: "Thinker", keyName: "Caller", state: "input-required", costMicroUsd: 10 },
      { id: odd.id, contextId, preview: 'Refund 100% of "C:\\temp_1"\u0000' },
      { id: plain.id, state: "completed" },
    ]);
  });

  test("filters by agent, key, state, context and time", async () => {
    const { createdAt } = await owner.api.getTask({ params: odd });
    expect(await found({ agentId: thinker.agent.id })).toEqual([asking.id]);
    expect(await found({ keyId: echo.key.id.toUpperCase(), state: "" })).toEqual([odd.id, plain.id]);
    expect(await found({ state: "working, Input-Required" })).toEqual([asking.id]);
    expect(await found({ contextId })).toEqual([odd.id]);
    expect(await found({ from: createdAt })).toEqual([asking.id, odd.id]);
    expect(await found({ to: createdAt })).toEqual([plain.id]);
    expect(await refusal(found({ state: "done" }))).toMatchObject({ status: 400, fields: ["state[0]"] });
  });

  test("searches ids and text in any letter case, and takes wildcards as text", async () => {
    for (const q of [
      plain.id,
      ` ${plain.id.slice(-8).toUpperCase()} `,
      plain.contextId,
      "refund 1000",
      "école",
    ]) {
      expect(await found({ q }), q).toEqual([plain.id]);
    }
    for (const q of ["100%", "_", '"c:\\temp', "\u0000"]) expect(await found({ q }), q).toEqual([odd.id]);
    expect(await found({ q: "' OR 1=1 --" })).toEqual([]);
  });
});

describe("a task", () => {
  test("has its answer, history and receipt, and a timeline that pages without a gap", async () => {
    model.play({ text: ["Hello", " there"], usage: { input: 4, output: 2 } });
    const task = await thinker.send("Greet me");
    const shown = await owner.api.getTask({ params: task });
    expect(shown).toMatchObject({
      artifacts: [{ parts: [{ text: "Hello there" }] }],
      history: [{ role: "ROLE_USER", parts: [{ text: "Greet me" }] }],
      receipt: { inputTokens: 4, outputTokens: 2, costMicroUsd: 104, estimated: false },
      heldMicroUsd: 0,
      cause: null,
    });

    const entries = [];
    for (let cursor = "0"; cursor !== null;) {
      const page = await owner.api.getTimeline({ params: task, query: { cursor, limit: 3 } });
      entries.push(...page.items);
      cursor = page.nextCursor;
    }
    expect(entries.map(({ seq }) => seq)).toEqual(Array.from({ length: shown.seq }, (_, i) => i + 1));
    expect(
      entries.find(({ type }) => type === "step").entries.map(({ amountMicroUsd }) => amountMicroUsd),
    ).toEqual([4, 100]);
    expect(entries.at(-1)).toMatchObject({ type: "status", state: "completed" });
  });

  test("shows its owner the cause of a failure that its caller is not told", async () => {
    model.play({ status: 401, error: "The account is out of credit" });
    const task = await thinker.send("Anything");
    expect(JSON.stringify(task)).not.toContain("out of credit");
    const cause = expect.stringContaining("out of credit");
    expect(await owner.api.getTask({ params: task })).toMatchObject({
      state: "failed",
      reason: "fault",
      cause,
    });
    expect((await timelineOf(task)).at(-1)).toMatchObject({ cause });
  });

  test("links to the tasks that it delegated", async () => {
    const boss = await hire({ runtime: { ...runtime, delegateAgentIds: [echo.agent.id] } });
    model.play({ toolCalls: [{ name: "agent_echo", input: { message: "Pass it on" } }] }, "Done");
    const task = await boss.send("Delegate");
    const { children } = await owner.api.getTask({ params: task });
    expect(children).toMatchObject([{ parentId: task.id, agentName: "Echo", preview: "Pass it on" }]);
    expect((await timelineOf(task)).map(({ type }) => type)).toEqual(
      expect.arrayContaining(["tool-call", "child", "tool-result"]),
    );
  });

  test("gives its files as attachments, whatever they are named or claim to be", async () => {
    const bytes = Buffer.from("<script>alert(1)</script>");
    const part = {
      raw: bytes.toString("base64"),
      filename: '../résumé"\r\nX-Evil: 1\u0000.html',
      mediaType: "text/html",
    };
    const task = await echo.send("", { parts: [part] });
    const [shown] = (await owner.api.getTask({ params: task })).history[0].parts;
    expect(shown).toEqual({
      filename: part.filename,
      mediaType: "text/html",
      file: { id: expect.any(String), bytes: bytes.length },
    });

    const download = (fileId) => owner.api.downloadFile({ params: { id: task.id, fileId } });
    const response = await download(shown.file.id);
    expect(Buffer.from(await response.arrayBuffer())).toEqual(bytes);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": `attachment; filename=".._r_sum____X-Evil_ 1_.html"; filename*=UTF-8''.._r%C3%A9sum%C3%A9%22__X-Evil%3A%201_.html`,
    });
    expect(await refusal(download("another"))).toMatchObject({ status: 404 });
  });
});

test("canceling several tasks stops those that run, and says why not the others", async () => {
  model.play({ text: ["Thinking", gate()] });
  const running = [await thinker.start("One"), await thinker.start("Two"), await thinker.start("Three")];
  const done = await echo.send("Done");
  await eventually(() => model.requests.length === 3);

  expect(await owner.api.cancelTask({ params: running[0] })).toMatchObject({
    state: "canceled",
    reason: "canceled",
  });
  expect(await refusal(owner.api.cancelTask({ params: done }))).toMatchObject({ status: 409 });
  expect(await owner.api.cancelTasks({ body: { ids: [running[1].id, done.id, running[2].id] } })).toEqual({
    canceled: [running[1].id, running[2].id],
    refused: [{ id: done.id, detail: expect.any(String) }],
  });
  await eventually(() => model.requests.every(({ aborted }) => aborted));
  const { items } = await owner.api.listAudit();
  expect(
    items
      .filter(({ action }) => action === "task.cancel")
      .map(({ targetId }) => targetId)
      .reverse(),
  ).toEqual(running.map(({ id }) => id));
});

test("a tool call waits in the queue of approvals until that very call is decided", async () => {
  const mcp = await startMcpServer();
  const server = await owner.api.createMcpServer({ body: { name: "Tools", url: mcp.url } });
  const careful = await hire({
    runtime: { ...runtime, tools: [{ serverId: server.id, name: "add", needsApproval: true }] },
  });
  model.play({ toolCalls: [{ name: "add", input: { a: 1, b: 2 } }] }, "Three");
  const task = await careful.send("Add");

  const { items } = await owner.api.listApprovals();
  expect(items).toMatchObject([{ task: { id: task.id }, call: { tool: "add", input: { a: 1, b: 2 } } }]);
  const decide = (callId) => owner.api.decideApproval({ params: task, body: { callId, approved: true } });
  expect(await refusal(decide("another call"))).toMatchObject({ status: 409 });
  await decide(items[0].call.callId);

  await until(task, "completed");
  expect((await owner.api.listApprovals()).items).toEqual([]);
  expect(await timelineOf(task)).toContainEqual(
    expect.objectContaining({ type: "approval", approved: true, by: owner.email }),
  );
});

describe("the live feed", () => {
  test("starts with a resync, then follows a task to its end, for its workspace alone", async () => {
    const [feed, foreign] = [await watchFeed(owner), await watchFeed(await signUp(berth.url))];
    const finish = gate();
    model.play({ text: ["Thinking", finish, " done"] });
    const task = await thinker.start("Go");
    await feed.until(task.id, "working");
    finish.open();
    await feed.until(task.id, "completed");

    expect(feed.events[0]).toEqual({ type: "resync" });
    expect(feed.about(task.id).at(-1).seq).toBe((await owner.api.getTask({ params: task })).seq);
    expect(foreign.events).toEqual([{ type: "resync" }]);
  });

  test("ends for a member who has been removed", async () => {
    const viewer = await owner.invite("viewer");
    const feed = await watchFeed(viewer);
    await owner.api.removeMember({ params: viewer });
    await eventually(() => feed.ended);
    expect(await refusal(viewer.api.watchTasks())).toMatchObject({ status: 401 });
  });
});

test("the playground calls the real A2A path with one key an agent, which can be revoked", async () => {
  const open = () => owner.api.openPlayground({ params: echo.agent });
  const callerOf = ({ token }) => caller({ key: token, cardUrl: "" }, berth.url);
  const [first, second] = await Promise.all([open(), open()]);
  expect(second.keyId).toBe(first.keyId);

  const task = await callerOf(first).send("Testing");
  expect(answerOf(await callerOf(second).getTask(task.id))).toContain("Testing");
  expect(await owner.api.getTask({ params: task })).toMatchObject({ keyName: "Playground" });
  expect(await owner.api.getAgent({ params: echo.agent })).toMatchObject({ activeKeys: 1 });

  await owner.api.revokeKey({ params: { id: first.keyId } });
  expect((await callerOf(first).post("ListTasks", {})).status).toBe(401);
  expect((await open()).keyId).not.toBe(first.keyId);
});

test("the wire inspector records a key's calls while it is on", async () => {
  const watched = await hire();
  const inspect = (minutes) => owner.api.setInspector({ params: watched.key, body: { minutes } });
  const recorded = async () => JSON.stringify((await owner.api.listExchanges({ params: watched.key })).items);
  await watched.send("Before");
  expect((await inspect(5)).inspectUntil).not.toBeNull();
  await watched.send("During");
  expect((await inspect(0)).inspectUntil).toBeNull();
  await watched.send("After");

  await eventually(async () => (await recorded()).includes("During"));
  expect(await recorded()).not.toMatch(/Before|After/);
});

test("a webhook that failed is in the delivery log, and can be sent again", async () => {
  const receiver = await startReceiver(() => 500);
  const configuration = { taskPushNotificationConfig: { url: receiver.url } };
  const { task } = await echo.call("SendMessage", { message: userMessage("Notify me"), configuration });
  const latest = (outcome) =>
    eventually(
      async () =>
        (await owner.api.listDeliveries({ query: { taskId: task.id, outcome } })).items.at(-1) ?? null,
    );

  const failed = await latest("failed");
  expect(failed).toMatchObject({ httpStatus: 500, url: expect.stringContaining(receiver.url) });
  receiver.answer = () => 204;
  await owner.api.redeliver({ params: failed });
  expect(await latest("delivered")).toMatchObject({ seq: failed.seq, httpStatus: 204, error: null });
});
