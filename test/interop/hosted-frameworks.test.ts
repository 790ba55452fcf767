import { beforeAll, describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, collect, streamedText } from "@/test/support/caller";
import { host, statusText } from "@/test/support/hosting";
import { gate, sendJson, startHttpServer } from "@/test/support/http-server";
import { signUp } from "@/test/support/owner";
import { servePython } from "./python";

const chunks = ["Oslo", " is", " very", " very", " mild", ":", " 1", "1", " °C.", "\n\n", "Enjoy", " 晴天!"];
const answer = chunks.join("");

/** Chat Completions, streamed or not. It refuses "Fail", and holds "Wait" in mid-answer until `held` opens. */
async function startModel() {
  const model = { calls: 0, held: gate(), baseUrl: "" };
  const { url } = await startHttpServer(async (_, response, { stream, messages }) => {
    model.calls++;
    const said = JSON.stringify(messages.at(-1).content);
    if (said.includes("Fail")) return sendJson(response, { error: { message: "Refused" } }, 400);
    const held = said.includes("Wait") && model.held;
    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
    const reply = (object, choice) => ({
      id: "c1",
      object,
      created: 1,
      model: "scripted",
      choices: [{ index: 0, ...choice }],
      usage,
    });
    if (!stream) {
      await held;
      const message = { role: "assistant", content: answer };
      return sendJson(response, reply("chat.completion", { message, finish_reason: "stop" }));
    }
    const send = (choice) =>
      response.write(`data: ${JSON.stringify(reply("chat.completion.chunk", choice))}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const [index, content] of chunks.entries()) {
      if (index === 3) await held;
      send({ delta: { role: "assistant", content } });
    }
    send({ delta: {}, finish_reason: "stop" });
    response.end("data: [DONE]\n\n");
  });
  return Object.assign(model, { baseUrl: `${url}/v1` });
}

let owner, model;
beforeAll(async () => {
  owner = await signUp((await startBerth()).url);
  model = await startModel();
});

describe.each([
  ["agent-framework", "serve_agent_framework.py", "default"],
  ["agent-framework", "serve_agent_framework.py", "stream"],
  ["strands", "serve_strands.py", "default"],
  ["strands", "serve_strands.py", "stream"],
  ["pydantic-ai", "serve_pydantic_ai.py", "default"],
  ["ag2", "serve_ag2.py", "default"],
  ["ag2", "serve_ag2.py", "stream"],
])("%s, by %s with its %s settings", (venv, script, settings) => {
  // Strands ends the artifact that it makes of a whole result with a new line.
  const whole = venv === "strands" && settings === "default" ? `${answer}\n` : answer;
  let url;
  beforeAll(async () => (url = await servePython(venv, script, model.baseUrl, settings)));
  const hostIt = (by, streaming?) =>
    host(by, { kind: "remote", url, streaming }, { priceMicroUsd: { perTask: 7 } });

  test("is found, with no warning of its endpoint", async () => {
    const { ok, warnings } = await owner.api.inspectRemote({ body: { url } });
    expect([ok, warnings.filter((each) => each !== "The Card lists no skills.")]).toEqual([true, []]);
  });

  test.each([true, false])(
    "gives its whole answer once, or fails for free, with streaming: %s",
    async (streaming) => {
      const agent = await hostIt(owner, streaming);
      const task = await agent.send("Weather?");
      expect([task.status.state, answerOf(task), statusText(task)]).toEqual([
        "TASK_STATE_COMPLETED",
        whole,
        "",
      ]);
      const next = await collect(agent.sendStreaming("And tomorrow?", { contextId: task.contextId }));
      expect(streamedText(next)).toBe(whole);
      expect(await agent.inspect((await agent.send("Fail")).id)).toMatchObject({
        state: "failed",
        costMicroUsd: 0,
      });
    },
  );

  test("gives its whole answer once across a restart of Berth", async () => {
    const berth = await startBerth({ BERTH_LEASE_SECONDS: 4 });
    const agent = await hostIt(await signUp(berth.url));
    Object.assign(model, { calls: 0, held: gate() });
    const { id } = await agent.start("Wait");
    await eventually(() => model.calls === 1);
    await berth.stop();
    model.held.open();
    await startBerth(berth.settings);

    await eventually(async () => expect((await agent.getTask(id)).status.state).toMatch(/COMPLETED|FAILED/));
    const task = await agent.getTask(id);
    expect([answerOf(task), statusText(task), model.calls]).toEqual([whole, "", 1]);
  });
});
