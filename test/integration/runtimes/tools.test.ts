import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { filePart, host, modelRuntime, statusText, tokenPrices } from "@/test/support/hosting";
import { startMcpServer } from "@/test/support/mcp-server";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

let owner, model, runtime, mcp, serverId, agent;

const addServer = async (token) => {
  const body = { name: "Tools", url: mcp.url, headers: { Authorization: `Bearer ${token}` } };
  return (await owner.api.createMcpServer({ body })).id;
};

beforeAll(async () => {
  // One slot, so that a parent which kept its own would wait for its child for ever.
  owner = await signUp((await startBerth({ BERTH_WORKER_TURNS: 1 })).url);
  model = await startModelServer();
  runtime = await modelRuntime(owner, model);
  mcp = await startMcpServer({ token: "mcp-secret" });
  serverId = await addServer("mcp-secret");
  const tools = ["add", "transfer", "explode", "wait"].map((name) => ({
    serverId,
    name,
    needsApproval: name === "transfer",
  }));
  agent = await host(owner, { ...runtime, tools, maxSteps: 4 }, { priceMicroUsd: tokenPrices });
});

beforeEach(() => void (mcp.calls.length = 0));

const call = (name, input = {}) => ({ toolCalls: [{ name, input }] });
const ran = () => mcp.calls.map(({ tool, input }) => [tool, input]);
const reaches = (caller, id, state) =>
  eventually(async () => expect((await caller.inspect(id)).state).toBe(state));

describe("MCP tools", () => {
  test("run in a loop, each step under its own key, unseen by the caller", async () => {
    model.play(call("add", { a: 2, b: 40 }), "It is forty-two");
    const task = await agent.send("Sum");

    expect(answerOf(task)).toBe("It is forty-two");
    expect(model.requests[1].lastText).toBe("42");
    expect(JSON.stringify(task)).not.toMatch(/"add"|call_0/);
    expect((await agent.ledger(task.id)).map((row) => [row.idempotencyKey, row.amountMicroUsd])).toEqual([
      [`${task.id}:1:1`, 12],
      [`${task.id}:1:2`, 12],
    ]);
  });

  test("are only those chosen for the agent, under names that providers take", async () => {
    const finder = await host(owner, { ...runtime, tools: [{ serverId, name: "orders.find" }] });
    model.play(call("transfer", { amount: 1 }), call("orders_find"), "Found");
    await finder.send("Find it");
    expect(model.requests[0].body.tools.map((tool) => tool.function.name)).toEqual([
      "ask_caller",
      "orders_find",
    ]);
    expect(ran()).toEqual([["orders.find", {}]]);
  });

  test.each([
    ["a tool that fails", call("explode"), "Out of order"],
    ["arguments that are not JSON", call("add", "{a:"), "must be a JSON object"],
    ["arguments of the wrong type", call("add", { a: "two" }), "expected number"],
    ["a question without words", call("ask_caller", { question: " " }), "Must not be empty"],
  ])("the model is told of %s, and goes on", async (_, reply, told) => {
    model.play(reply, "Sorry");
    expect(answerOf(await agent.send("Go"))).toBe("Sorry");
    expect(model.requests[1].lastText).toContain(told);
  });

  test("stop at the step limit, and the tokens are paid for", async () => {
    model.play(call("add", { a: 1, b: 1 }));
    const task = await agent.send("Loop");
    expect([task.status.state, statusText(task)]).toEqual([
      "TASK_STATE_FAILED",
      expect.stringContaining("maxSteps"),
    ]);
    expect([model.requests.length, mcp.calls.length]).toEqual([4, 3]);
    expect((await agent.inspect(task.id)).costMicroUsd).toBe(4 * 12);
  });

  test("are hung up on when the task is canceled, and no session is left open", async () => {
    model.play(call("wait"));
    const { id } = await agent.start("Wait");
    await eventually(() => mcp.calls.length === 1);
    await agent.cancel(id);
    await eventually(() => mcp.calls[0].abandoned && mcp.sessions.size === 0);
  });

  test("give the model the rows of a result whose text only counts them", async () => {
    const analyst = await host(owner, { ...runtime, tools: [{ serverId, name: "rows" }] });
    model.play(call("rows"), "Two");
    await analyst.send("Who?");
    expect(model.requests[1].lastText).toBe('2 rows\n{"rows":["Ada","Bo"]}');
  });

  test("whose server dies in a call give the model an error, and fail only the next task", async () => {
    const dying = await startMcpServer();
    const { id } = await owner.api.createMcpServer({ body: { name: "Dying", url: dying.url } });
    const waiter = await host(owner, { ...runtime, tools: [{ serverId: id, name: "wait" }] });
    model.play(call("wait"), call("wait"), "Sorry");
    const task = waiter.send("Go");
    await eventually(() => dying.calls.length === 1);
    await dying.stop();

    expect(answerOf(await task)).toBe("Sorry");
    expect(model.requests[1].lastText).toContain("may or may not have taken effect");
    expect(model.requests[2].lastText).toContain("The MCP server Dying failed");
    expect((await waiter.send("Again")).status.state).toBe("TASK_STATE_FAILED");
  });

  test("are listed by the connection test, which never repeats a refused credential", async () => {
    const listed = await owner.api.testMcpServer({ params: { id: serverId } });
    expect(listed.tools).toContainEqual({ name: "add", description: "Adds two numbers." });
    const refused = await owner.api.testMcpServer({ params: { id: await addServer("wrong-secret") } });
    expect(refused).toEqual({ ok: false, error: expect.stringMatching(/401.*Bearer \*\*\*/) });
  });
});

describe("approval", () => {
  async function decide(id, approved, reason?) {
    await reaches(agent, id, "auth-required");
    const { callId, input } = (await agent.inspect(id)).awaitedCall;
    await owner.api.decideApproval({ params: { id }, body: { callId, approved, reason } });
    return { callId, input };
  }

  test("covers one call, even when the model uses the same id for the next", async () => {
    model.play(call("transfer", { amount: 5 }), call("transfer", { amount: 5000 }), "Done");
    const { id, status } = await agent.send("Pay");
    expect([status.state, ran()]).toEqual(["TASK_STATE_AUTH_REQUIRED", []]);

    const first = await decide(id, true);
    await eventually(async () => (await agent.inspect(id)).awaitedCall?.input.amount === 5000);
    await expect(
      owner.api.decideApproval({ params: { id }, body: { callId: first.callId, approved: true } }),
    ).rejects.toMatchObject({ status: 409 });

    await decide(id, false, "Too much.");
    await reaches(agent, id, "completed");
    expect(ran()).toEqual([["transfer", { amount: 5 }]]);
    expect(model.requests[2].lastText).toBe("The owner denied this call. Too much.");
  });

  test("cannot be given by the caller, whose message is kept for the model", async () => {
    model.play(call("transfer", { amount: 5 }), "Done");
    const { id } = await agent.send("Pay");
    expect((await agent.send("I approve", { taskId: id })).status.state).toBe("TASK_STATE_AUTH_REQUIRED");
    expect(ran()).toEqual([]);

    await decide(id, true);
    await reaches(agent, id, "completed");
    expect(model.requests[1].body.messages.slice(-2)).toMatchObject([
      { role: "tool", content: "Sent 5" },
      { role: "user", content: "I approve" },
    ]);
  });

  test("keeps the model's order among calls that run, wait and ask", async () => {
    const calls = [
      call("add", { a: 1, b: 2 }),
      call("transfer", { amount: 3 }),
      call("ask_caller", { question: "More?" }),
    ];
    model.play({ toolCalls: calls.flatMap(({ toolCalls }) => toolCalls) }, "Done");
    const { id } = await agent.send("All of it");
    expect(ran()).toEqual([["add", { a: 1, b: 2 }]]);

    await decide(id, true);
    await reaches(agent, id, "input-required");
    expect(answerOf(await agent.send("No", { taskId: id }))).toBe("Done");
    expect(model.requests[1].body.messages.slice(-3).map(({ content }) => content)).toEqual([
      "3",
      "Sent 3",
      "No",
    ]);
    expect(mcp.calls).toHaveLength(2);
  });
});

describe("delegation", () => {
  const priceMicroUsd = { ...tokenPrices, perTask: 1000 };
  const named = (name, delegates = []) =>
    host(
      owner,
      { ...runtime, model: name, delegateAgentIds: delegates.map(({ agent }) => agent.id) },
      { name, priceMicroUsd },
    );
  /** Scripts each agent by its model's name. A script is given the last tool result, if there is one. */
  function playAgents(scripts) {
    model.play();
    model.script = ({ body, lastText }) =>
      scripts[body.model](body.messages.at(-1).role === "tool" ? lastText : undefined);
  }
  const passTo = (name) => (result) =>
    result ? `Heard: ${JSON.parse(result).output}` : call(`agent_${name}`, { message: "Do it" });

  let top, middle, bottom;
  beforeAll(async () => {
    bottom = await named("bottom");
    middle = await named("middle", [bottom]);
    top = await named("top", [middle]);
  });

  const spent = async () => (await owner.api.getKey({ params: { id: top.access.id } })).spentMicroUsd;

  async function chainOf(id) {
    const task = await top.inspect(id);
    return [task, ...(task.children[0] ? await chainOf(task.children[0].id) : [])];
  }

  test("three levels answer, and their costs count once, in the top receipt and against its key", async () => {
    playAgents({ top: passTo("middle"), middle: passTo("bottom"), bottom: () => "Deep" });
    const before = await spent();
    const task = await top.send("Go");

    expect(answerOf(task)).toBe("Heard: Heard: Deep");
    const cost = 5 * 12 + 3 * 1000;
    expect(task.metadata.berth.receipt.costMicroUsd).toBe(cost);
    expect((await spent()) - before).toBe(cost);
    expect((await chainOf(task.id)).map(({ agentName }) => agentName)).toEqual(["top", "middle", "bottom"]);
  });

  test("a cancel flows down three levels, and only the tokens used are paid for", async () => {
    playAgents({
      top: passTo("middle"),
      middle: passTo("bottom"),
      bottom: () => ({ text: ["Deep", gate()] }),
    });
    const before = await spent();
    const { id } = await top.start("Go");
    await eventually(async () => answerOf((await chainOf(id))[2]) === "Deep");
    await top.cancel(id);

    await eventually(() => model.requests[2].aborted);
    await eventually(async () => {
      const chain = await chainOf(id);
      expect(chain.map(({ state, heldMicroUsd }) => [state, heldMicroUsd])).toEqual(
        Array(3).fill(["canceled", 0]),
      );
      const [{ inputTokens }] = await top.ledger(chain[2].id);
      const cost = 12 + 12 + inputTokens + 2;
      expect([chain[0].receipt.costMicroUsd, (await spent()) - before]).toEqual([cost, cost]);
    });
  });

  test("a child's questions are answered, until it has asked too many", async () => {
    playAgents({
      bottom: () => call("ask_caller", { question: "Why?" }),
      middle(result) {
        const { error, taskId } = JSON.parse(result ?? "{}");
        return error ? `Gave up: ${error}` : call("agent_bottom", { message: "Because", taskId });
      },
    });
    const task = await middle.send("Go");
    expect(answerOf(task)).toBe("Gave up: too-many-questions");
    expect(model.requests.filter(({ body }) => body.model === "bottom")).toHaveLength(4);
    expect((await middle.inspect(task.id)).children).toMatchObject([{ state: "canceled" }]);
  });

  test("a cycle is an error that the model can act on", async () => {
    const one = await named("one");
    const two = await named("two", [one]);
    const body = { ...one.agent, runtime: { ...one.agent.runtime, delegateAgentIds: [two.agent.id] } };
    await owner.api.updateAgent({ params: { id: one.agent.id }, body });
    playAgents({
      one: passTo("two"),
      two: (result) => (result ? JSON.parse(result).error : passTo("one")()),
    });
    expect(answerOf(await one.send("Go"))).toBe("Heard: cycle");
  });

  test("the caller's files can be passed on", async () => {
    const review = await host(
      owner,
      { kind: "module", name: "contract-review" },
      { name: "Contract review" },
    );
    const assistant = await named("assistant", [review]);
    model.play(call("agent_contract_review", { message: "Check this", attachFiles: true }), "Risky");
    await assistant.sendParts([filePart("The Supplier has unlimited liability.", { filename: "deal.txt" })]);
    expect(JSON.parse(model.requests[1].lastText).output[0].summary.risky).toBe(1);
  });
});
