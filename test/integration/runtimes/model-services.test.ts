import { randomBytes } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, collect, streamedText } from "@/test/support/caller";
import { docx, paragraph } from "@/test/support/documents";
import { filePart, host, statusText } from "@/test/support/hosting";
import { startMcpServer } from "@/test/support/mcp-server";
import { ask, hostOn } from "@/test/support/model-agent";
import { signUp } from "@/test/support/owner";

let owner;
beforeAll(async () => (owner = await signUp((await startBerth()).url)));

const ending = (task) => [task.status.state.replace("TASK_STATE_", ""), statusText(task)];
const costOf = async (agent, { id }) => (await agent.inspect(id)).costMicroUsd;
const timelineOf = async ({ id }) => (await owner.api.getTimeline({ params: { id } })).items;
const picture = filePart("png", { filename: "scan.png" });

describe("reasoning", () => {
  test.each(["openai", "anthropic", "gemini", "deepseek"])(
    "of %s goes back after a pause, and only the owner sees it",
    async (service) => {
      const agent = await hostOn(owner, { service });
      agent.model.play(
        { reasoning: "Secret plan", text: "One moment.", ...ask("Which city?") },
        { reasoning: "Secret end", text: "Sunny" },
      );
      const events = await collect(agent.sendStreaming("Weather?"));
      const task = await agent.send("Oslo", { taskId: events[0].task.id });

      expect([ending(task)[0], agent.model.refusals]).toEqual(["COMPLETED", []]);
      expect(JSON.stringify(agent.sent())).toMatch(/Secret plan.*Oslo/);
      expect(JSON.stringify([events, task])).not.toContain("Secret");
      expect(JSON.stringify(await timelineOf(task))).toMatch(/Secret plan.*One moment.*Secret end.*Sunny/);

      await agent.send("Thanks", { contextId: task.contextId });
      expect(JSON.stringify(agent.sent())).not.toContain("Secret");
    },
  );

  test("in <think> tags is kept from the caller, from a structured answer and from a parent", async () => {
    const agent = await hostOn(owner, { service: "llama.cpp" });
    const thinking = { text: ["<th", "ink>Secret</thi", "nk>\n\n", '{"n":', "1}"] };
    agent.model.play(thinking);
    const events = await collect(agent.sendStreaming("Count"));
    expect(streamedText(events)).toBe('{"n":1}');
    expect(JSON.stringify(await timelineOf(events[0].task))).toContain("Secret");

    const structured = await host(owner, { ...agent.runtime, outputSchema: { type: "object" } });
    expect((await structured.send("Count")).artifacts).toMatchObject([{ parts: [{ data: { n: 1 } }] }]);

    const parent = await host(owner, {
      ...agent.runtime,
      askCaller: false,
      delegateAgentIds: [agent.agent.id],
    });
    agent.model.script = ({ body, lastText }) =>
      lastText === "Delegate"
        ? { toolCalls: [{ name: body.tools[0].function.name, input: { message: "Count" } }] }
        : lastText === "Count"
          ? thinking
          : lastText;
    expect(JSON.parse(answerOf(await parent.send("Delegate"))).output).toEqual(['{"n":1}']);
  });

  test("that uses up the output names the settings that help", async () => {
    const agent = await hostOn(owner, { service: "openai" });
    agent.model.play({ reasoning: "Hm.", finishReason: "length", usage: { input: 1, output: 4096 } });
    expect(ending(await agent.send("Hard"))).toEqual([
      "FAILED",
      expect.stringMatching(/maxOutputTokens.*reasoningEffort/),
    ]);
  });
});

test.each(["compatible", "openai", "anthropic"])(
  "a tool call that %s cuts off stops the task at once",
  async (service) => {
    const agent = await hostOn(owner, { service });
    agent.model.play({
      toolCalls: [{ name: "ask_caller", input: '{"question":"Wh' }],
      finishReason: "length",
    });
    expect(ending(await agent.send("Hi"))).toEqual(["FAILED", expect.stringContaining("maxOutputTokens")]);
    expect(agent.model.requests).toHaveLength(1);
  },
);

describe("what the caller's content causes", () => {
  async function expectRejection(agent, parts, reason) {
    const task = await agent.sendParts(parts);
    expect([...ending(task), await costOf(agent, task)]).toEqual([
      "REJECTED",
      expect.stringContaining(reason),
      0,
    ]);
    agent.model.script = ({ lastText }) => lastText;
    expect(answerOf(await agent.send("Plain", { contextId: task.contextId }))).toBe("Plain");
    return task;
  }

  test.each(["openai", "anthropic", "gemini", "deepseek", "llama.cpp", "vllm", "ollama"])(
    "a picture or a PDF that %s refuses is a free rejection, and the context goes on",
    async (service) => {
      const agent = await hostOn(owner, { service, takesFiles: false });
      await expectRejection(agent, [{ text: "See" }, picture], '"scan.png"');
      await expectRejection(agent, [filePart("pdf", { filename: "a.pdf" })], '"a.pdf"');
    },
  );

  test("a refusal that has nothing to do with the picture is a failure", async () => {
    const agent = await hostOn(owner, {});
    agent.model.play({ status: 400, error: "The account is suspended." });
    expect(ending(await agent.sendParts([picture]))[0]).toBe("FAILED");
  });

  test("an empty message is rejected, and an empty part beside others is passed over", async () => {
    const agent = await hostOn(owner, { service: "anthropic" });
    await expectRejection(agent, [{ text: "" }], "empty");
    await expectRejection(agent, [{ text: " \n" }], "empty");
    expect(answerOf(await agent.sendParts([{ text: "" }, { text: "Hi" }]))).toBe("Hi");
  });

  test("Azure's content filter rejects the task, and only the owner gets its words", async () => {
    const agent = await hostOn(owner, { service: "azure" }, { provider: { api: "chat" } });
    agent.model.play({ status: 400, errorCode: "content_filter", error: "The response was filtered." });
    const task = await expectRejection(agent, [{ text: "Rude" }], "content filter");
    expect(JSON.stringify(task)).not.toContain("was filtered");
    expect(JSON.stringify(await timelineOf(task))).toContain("was filtered");
  });

  test.each(["openai", "anthropic", "gemini", "llama.cpp", "vllm"])(
    "a message past the window of %s is rejected",
    async (service) => {
      const agent = await hostOn(owner, { service, window: 8192 });
      await expectRejection(agent, [{ text: "word ".repeat(8000) }], "too long");
    },
  );

  test("a message past contextTokens is rejected before a server can cut it", async () => {
    const agent = await hostOn(owner, { service: "ollama" }, { contextTokens: 2048 });
    await expectRejection(agent, [{ text: "word ".repeat(2000) }], "too long");
    expect(agent.model.requests).toHaveLength(1);
  });
});

describe("memory", () => {
  test.each([
    ["vllm", { window: 8192 }, {}],
    ["openai", { window: 8192 }, {}],
    ["ollama", {}, { contextTokens: 8192 }],
  ])("gives way from its oldest task, on %s", async (service, options, settings) => {
    const agent = await hostOn(owner, { service, ...options }, settings);
    agent.model.play("Noted");
    for (let count = 0; count < 10; count++)
      expect(answerOf(await agent.send(`#${count}`.padEnd(4000, " x"), { contextId: "long" }))).toBe("Noted");
    const remembered = JSON.stringify(agent.sent()).match(/#\d/g).join("");
    expect(remembered).toMatch(/^(#[2-6])*#7#8#9$/);
  });

  test("holds no notice of Berth's, and keeps roles in turn", async () => {
    const agent = await hostOn(owner, { service: "vllm" });
    agent.model.play({ status: 401 }, { text: "It was a", finishReason: "length" }, "Fine");
    for (const text of ["One", "Two", "Three"]) await agent.send(text, { contextId: "c" });
    expect(agent.sent().messages.slice(1)).toEqual([
      { role: "user", content: "One\n\nTwo" },
      { role: "assistant", content: "It was a" },
      { role: "user", content: "Three" },
    ]);
  });

  test("leaves out a task that failed on a 400, which is how 0.1.0 stored a refusal", async () => {
    const agent = await hostOn(owner, {});
    agent.model.play({ status: 400 }, "Fine");
    for (const text of ["Spoiled", "Plain"]) await agent.send(text, { contextId: "c" });
    expect(agent.sent().messages.slice(1)).toEqual([{ role: "user", content: "Plain" }]);
  });

  test("names a picture that the model no longer takes", async () => {
    const agent = await hostOn(owner, { service: "anthropic" });
    const { contextId } = await agent.sendParts([picture, { text: "See" }]);
    agent.model.options.takesFiles = false;
    expect(answerOf(await agent.send("Plain", { contextId }))).toBe("You said: Plain");
    expect(JSON.stringify(agent.sent())).toContain("scan.png");
  });
});

describe("the test of a provider", () => {
  test("makes the call that the agent's task then makes", async () => {
    const settings = { reasoningEffort: "high", mayReject: true, maxOutputTokens: 900 };
    const agent = await hostOn(owner, { service: "openai" }, settings);
    expect(await agent.test()).toEqual({ ok: true, models: ["scripted"] });
    await agent.send("Say OK.");
    const [tested, sent] = agent.model.requests;
    expect(tested.body).toEqual(sent.body);
  });

  test.each([
    ["openai", { provider: { api: null } }, "(api)"],
    ["openai", { reasoningEffort: "minimal" }, "(reasoningEffort)"],
    ["openai", { provider: { apiKey: "wrong" } }, "Check the API key"],
    ["ollama", { model: "gemma3" }, "switch off askCaller"],
    ["ollama", { path: "/wrong" }, "the base URL"],
    ["ollama", { instructions: "Be brief. ".repeat(200), contextTokens: 256 }, "(contextTokens)"],
  ])("on %s fails where a task would, and says what to change (%#)", async (service, settings, advice) => {
    const agent = await hostOn(owner, { service }, settings);
    expect(await agent.test()).toEqual({ ok: false, error: expect.stringContaining(advice) });
    expect((await agent.inspect((await agent.send("Hi")).id)).cause).toContain(advice);
  });
});

test("a provider's api is kept, cleared, and refused for a kind that has only one", async () => {
  const create = (body) => owner.api.createProvider({ body: { name: "P", ...body } });
  const { id, api } = await create({ kind: "openai", api: " Chat" });
  const change = async (body) => (await owner.api.updateProvider({ params: { id }, body })).api;
  expect([api, await change({ name: "Q" }), await change({ api: null })]).toEqual(["chat", "chat", null]);
  await expect(create({ kind: "google", api: "chat" })).rejects.toMatchObject({ errors: [{ field: "api" }] });
  await expect(create({ kind: "azure" })).rejects.toMatchObject({ errors: [{ field: "baseUrl" }] });
});

test("a Word file too large for the memory is remembered by its text", async () => {
  const agent = await hostOn(owner, {});
  const heavy = docx(paragraph("Dear Buyer"), randomBytes(150_000).toString("hex"));
  agent.model.play("Noted");
  const { contextId } = await agent.sendParts([filePart(heavy, { filename: "a.docx" })]);
  await agent.send("To whom?", { contextId });
  expect(agent.sent().messages[1].content).toContain("Dear Buyer");
});

test("an MCP server that dies in a call is an error for the model, and fails only the next task", async () => {
  const dying = await startMcpServer();
  const { id } = await owner.api.createMcpServer({ body: { name: "Dying", url: dying.url } });
  const agent = await hostOn(owner, {}, { tools: [{ serverId: id, name: "wait" }] });
  const wait = { toolCalls: [{ name: "wait", input: {} }] };
  agent.model.play(wait, wait, "Sorry");
  const task = agent.send("Go");
  await eventually(() => dying.calls.length === 1);
  await dying.stop();

  expect(answerOf(await task)).toBe("Sorry");
  expect(agent.model.requests[1].lastText).toContain("may or may not have taken effect");
  expect(agent.model.requests[2].lastText).toContain("The MCP server Dying failed");
  expect(ending(await agent.send("Again"))[0]).toBe("FAILED");
});
