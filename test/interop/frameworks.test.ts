import { beforeAll, describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { answerOf, collect, streamedText } from "@/test/support/caller";
import { host, modelRuntime, statusText } from "@/test/support/hosting";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { runPython, servePython } from "./python";

let owner;
beforeAll(async () => (owner = await signUp((await startBerth()).url)));

describe("a Berth agent is called from its Card URL", () => {
  const answer = { text: ["Sunny", " and", " mild"] };
  let model, access;
  beforeAll(async () => {
    model = await startModelServer();
    const agent = await host(owner, await modelRuntime(owner, model));
    access = [agent.access.cardUrl, agent.access.key];
  });

  test.each([
    ["a2a-sdk-1", "JSONRPC", "call_with_sdk_1.py"],
    ["a2a-sdk-1", "HTTP+JSON", "call_with_sdk_1.py"],
    ["a2a-sdk-0.3", "JSONRPC", "call_with_sdk_03.py"],
    ["a2a-sdk-0.3", "HTTP+JSON", "call_with_sdk_03.py"],
  ])("by %s over %s, with a question and its answer", async (venv, binding, script) => {
    model.play({ toolCalls: [{ name: "ask_caller", input: { question: "Which city?" } }] }, answer);
    expect(await runPython(venv, script, ...access, binding)).toEqual({
      question: "Which city?",
      streamed: "Sunny and mild",
      stored: "Sunny and mild",
      completed: true,
    });
    expect(model.requests[1].lastText).toBe("Oslo");
  });

  test("by Google ADK", async () => {
    model.play(answer);
    expect(await runPython("adk", "call_with_adk.py", ...access)).toEqual({
      errors: [],
      text: "Sunny and mild",
    });
    expect(model.requests).toMatchObject([{ lastText: "Weather in Oslo?" }]);
  });

  test("by CrewAI", async () => {
    model.play(answer);
    expect(await runPython("crewai", "call_with_crewai.py", ...access)).toEqual({ text: "Sunny and mild" });
    expect(model.requests).toMatchObject([{ lastText: expect.stringContaining("Weather in Oslo?") }]);
  });
});

test("the Python SDK verifies a Card's signature, and notices a change", async () => {
  const { cardUrl } = (await host(owner, { kind: "module", name: "echo" })).access;
  const jwksUrl = new URL("/api/a2a/jwks.json", cardUrl).href;
  expect(await runPython("a2a-sdk-1", "verify_with_sdk_1.py", cardUrl, jwksUrl)).toEqual({
    served: true,
    changed: false,
  });
});

describe("Berth hosts", () => {
  async function hostPython(venv, script) {
    const url = await servePython(venv, script);
    const found = await owner.api.inspectRemote({ body: { url } });
    expect(found).toMatchObject({ ok: true, protocolVersion: "1.0", warnings: [] });
    return host(owner, { kind: "remote", url }, { skills: found.skills });
  }

  test("a LangGraph agent, whose interrupt is a question", async () => {
    const agent = await hostPython("a2a-sdk-1", "serve_langgraph.py");
    const asked = await agent.send("Plan a trip");
    expect([asked.status.state, statusText(asked)]).toEqual(["TASK_STATE_INPUT_REQUIRED", "Which city?"]);
    expect(streamedText(await collect(agent.sendStreaming("Oslo", { taskId: asked.id })))).toBe(
      "Two days in Oslo",
    );
    expect((await agent.getTask(asked.id)).status.state).toBe("TASK_STATE_COMPLETED");
  });

  test("an ADK agent, which has one session for each context", async () => {
    const agent = await hostPython("adk", "serve_adk.py");
    const first = await agent.send("one");
    expect(answerOf(first)).toBe("Heard: one");
    expect(answerOf(await agent.send("two", { contextId: first.contextId }))).toBe("Heard: one, two");
    expect(answerOf(await agent.send("three"))).toBe("Heard: three");
  });
});
