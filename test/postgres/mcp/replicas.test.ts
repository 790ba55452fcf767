/** No replica keeps anything of an MCP client: here no two requests in a row reach the same one. */
import { describe, expect, test } from "vitest";
import { startBalancer } from "@/test/support/balancer";
import { eventually, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { connectMcp, mcpRevisions, postMcp } from "@/test/support/mcp-client";
import { createGate, protocolSettings, scriptedAgent, stateOf } from "@/test/support/protocol/scripted";

let requests = 0;
const balancer = await startBalancer(() => [one, other][requests++ % 2].url);
const one = await startBerth({
  ...(await protocolSettings()),
  BERTH_GRPC_PORT: 0,
  BERTH_MCP_WAIT_SECONDS: 600,
  BERTH_A2A_URL: `${balancer.url}/api/a2a`,
});
const startWeb = (settings = {}) =>
  startBerth({ ...one.settings, BERTH_ROLE: "web", PORT: undefined, ...settings });
const other = await startWeb();
const hasty = await startWeb({ BERTH_MCP_WAIT_SECONDS: 0.05 });
const { newKey } = await scriptedAgent(one.url);

const accept = (answer: string) => ({ action: "accept", content: { answer } });
const statesOf = async (key) => (await caller(key, one.url).call("ListTasks")).tasks.map(stateOf);

/** The agent has said "Hello", and says " world" once the gate opens. */
async function halfway({ ask }, options = {}) {
  const [gate, told] = [await createGate(), []];
  const result = ask(gate.text, { onprogress: ({ message }) => told.push(message), ...options });
  await eventually(() => told.includes("Hello"));
  return { gate, result };
}

describe.each(mcpRevisions)("a client of %s", (revision) => {
  test("is asked each question in a form, and its one call gets the answer", async () => {
    const [key, asked, answers] = [await newKey(), [], ["/ask", "The red one"]];
    const onForm = ({ message }) => accept(answers[asked.push(message) - 1]);
    const { content } = await (await connectMcp(revision, key, { onForm })).ask("/ask");
    expect([asked, content[0].text]).toEqual([["Which one?", "Which one?"], "The red one"]);
    expect(await statesOf(key)).toEqual(["COMPLETED"]);
  });

  test("cancels the task by declining its question", async () => {
    const key = await newKey();
    const { ask } = await connectMcp(revision, key, { onForm: () => ({ action: "decline" }) });
    expect(await ask("/ask")).toMatchObject({ isError: true, _meta: { berth: { state: "canceled" } } });
  });

  test("cancels its own call, and not a colleague's that has the same key and request id", async () => {
    const [key, stop] = [await newKey(), new AbortController()];
    const mine = await halfway(await connectMcp(revision, key), { signal: stop.signal });
    const theirs = await halfway(await connectMcp(revision, key));
    stop.abort();
    await expect(mine.result).rejects.toThrow();
    await eventually(async () => (await statesOf(key)).includes("CANCELED"));
    theirs.gate.open();
    expect((await theirs.result).content[0].text).toBe("Hello world");
  });

  test("gets an id for work that outlasts the wait, with which it fetches or cancels it anywhere", async () => {
    const [key, gate] = [await newKey(), await createGate()];
    const { ask } = await connectMcp(revision, key, { url: `${hasty.url}/api/mcp` });
    const start = async () =>
      /get_task with taskId "(.+?)"/.exec((await ask(gate.text)).content.at(-1).text)[1];
    const [kept, dropped] = [await start(), await start()];

    const { call } = await connectMcp(revision, key);
    expect((await call("cancel_task", { taskId: dropped }))._meta.berth.state).toBe("canceled");
    const fetched = call("get_task", { taskId: kept });
    gate.open();
    expect((await fetched).content[0].text).toBe("Hello world");
    expect((await call("cancel_task", { taskId: kept })).content[0].text).toContain("already ended");
  });
});

test("a replica that stops gives each open call its task's id, and cancels nothing", async () => {
  const [key, goes] = [await newKey(), await startWeb()];
  const clients = mcpRevisions.map((revision) => connectMcp(revision, key, { url: `${goes.url}/api/mcp` }));
  const calls = await Promise.all(clients.map(async (client) => halfway(await client)));
  await goes.stop();
  const { call } = await connectMcp(mcpRevisions[0], key);
  for (const { gate, result } of calls) {
    const { taskId } = (await result)._meta.berth;
    gate.open();
    expect((await call("get_task", { taskId })).content[0].text).toBe("Hello world");
  }
});

test("an older client whose connection breaks comes back by itself for the same task", async () => {
  const key = await newKey();
  const { gate, result } = await halfway(await connectMcp("2025-11-25", key));
  balancer.cut();
  gate.open();
  expect((await result).content[0].text).toBe("Hello world");
  expect(await statesOf(key)).toEqual(["COMPLETED"]);
});

test("a form that an older client leaves open is withdrawn, and the result says how to answer", async () => {
  const [key, signals] = [await newKey(), []];
  const { id: taskId } = await caller(key, one.url).send("/ask");
  const onForm = (_, signal) => new Promise(() => signals.push(signal));
  const { call } = await connectMcp("2025-11-25", key, { onForm, url: `${hasty.url}/api/mcp` });
  // On a slow machine the wait can be over before the form is shown.
  const { content } = await eventually(async () => {
    const result = await call("get_task", { taskId });
    return signals.length > 0 && result;
  });
  expect(content.map(({ text }) => text)).toEqual([
    "Which one?",
    expect.stringContaining(`taskId "${taskId}"`),
  ]);
  await eventually(() => signals[0].aborted);
});

describe("with the Tasks extension", () => {
  const extensions = { "io.modelcontextprotocol/tasks": {} };
  const rpc = async (key, method, params, capabilities = { extensions, elicitation: {} }) =>
    (await postMcp(key, method, params, { capabilities })).json();
  const reach = (key, taskId, status, capabilities?) =>
    eventually(async () => {
      const { result } = await rpc(key, "tasks/get", { taskId }, capabilities);
      return result.status === status && result;
    });

  async function startSlow() {
    const [key, gate] = [await newKey(), await createGate()];
    const atHasty = { ...key, cardUrl: key.cardUrl.replace(balancer.url, hasty.url) };
    const { result } = await rpc(atHasty, "tools/call", {
      name: "ask_scripted",
      arguments: { message: gate.text },
    });
    expect(result).toMatchObject({ resultType: "task", status: "working" });
    return { key, gate, taskId: result.taskId };
  }

  test("slow work is a task, whose result is that of the call", async () => {
    const { key, gate, taskId } = await startSlow();
    gate.open();
    const { result } = await reach(key, taskId, "completed");
    expect([result.content[0].text, result._meta.berth.receipt.costMicroUsd]).toEqual(["Hello world", 100]);
  });

  test("a task is canceled by its own key alone", async () => {
    const { key, taskId } = await startSlow();
    for (const method of ["tasks/get", "tasks/cancel"])
      expect((await rpc(await newKey(), method, { taskId })).error).toEqual({
        code: -32602,
        message: "Task not found",
      });
    await rpc(key, "tasks/cancel", { taskId });
    await reach(key, taskId, "cancelled");
  });

  test("a question is a request for input, whose answer counts once and for that question alone", async () => {
    const key = await newKey();
    const { id: taskId } = await caller(key, one.url).send("/ask");
    const answer = (id, text) => rpc(key, "tasks/update", { taskId, inputResponses: { [id]: accept(text) } });
    const question = async () => Object.keys((await reach(key, taskId, "input_required")).inputRequests)[0];

    const first = await question();
    await answer(first, "/ask");
    const second = await question();
    await answer(first, "Too late");
    const withoutForms = await reach(key, taskId, "completed", { extensions });
    expect(withoutForms.result.content[0].text).toBe("Which one?");
    await answer(second, "The red one");
    expect((await reach(key, taskId, "completed")).result.content[0].text).toBe("The red one");
  });
});
