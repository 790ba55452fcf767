import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { eventually, freePort, launchBerth, runBerth, startBerth, tempDir } from "@/test/support/berth";
import { sendJson, startHttpServer } from "@/test/support/http-server";
import { issueModelKey } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startGateway } from "./gateway";

let gateway, model, echo, talker;

beforeAll(async () => {
  const PORT = await freePort();
  gateway = await startGateway(PORT);
  model = await startModelServer();
  const { url } = await startBerth({ PORT, BERTH_A2A_URL: `${gateway.url}/api/a2a`, BERTH_FLUSH_MS: 10 });
  const owner = await signUp(url);
  echo = await owner.issueKey((await owner.createAgent()).id);
  talker = await issueModelKey(owner, model);
});
beforeEach(() => void (gateway.faults = {}));

const call = ({ cardUrl, key }, args: string[], input?: string) =>
  runBerth(["call", cardUrl, ...args], { BERTH_KEY: key }, input);
const launchCall = ({ cardUrl, key }, text: string) =>
  launchBerth(["call", cardUrl, text], { BERTH_KEY: key });
const question = { toolCalls: [{ name: "ask_caller", input: { question: "Which port?" } }] };

test("the answer alone goes to standard output, however the URL and the key were pasted", async () => {
  const pasted = { cardUrl: ` ${echo.cardUrl.slice(0, -1)} `, key: `Bearer ${echo.key}\r\n` };
  expect(await call(pasted, ["Hello,", "契約"])).toMatchObject({
    code: 0,
    stdout: "Hello, 契約\n",
    stderr: expect.stringMatching(/^completed: task \S+, context \S+\n$/),
  });
});

test("a file is attached with its name and type, and --json prints each event", async () => {
  const path = join(tempDir(), "TERMS.TXT");
  writeFileSync(path, "Pay on time.");
  const { stdout } = await call(echo, ["--file", path, "--json"]);
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.find((event) => event.artifactUpdate).artifactUpdate.artifact.parts).toEqual([
    { raw: btoa("Pay on time."), filename: "TERMS.TXT", mediaType: "text/plain" },
  ]);
  expect(events.at(-1).statusUpdate.status.state).toBe("TASK_STATE_COMPLETED");
});

test("a question is answered from standard input", async () => {
  model.play(question, "Booked.");
  expect(await call(talker, ["Book a berth"], "\r\nRotterdam\r\n")).toMatchObject({
    code: 0,
    stdout: "Booked.\n",
    stderr: expect.stringMatching(/^Which port\?\ncompleted/),
  });
  expect(model.requests[1].lastText).toBe("Rotterdam");
});

test("with nobody to answer it exits with 3, and --task answers later", async () => {
  model.play(question, "Booked.");
  const { code, stderr } = await call(talker, ["Book a berth"]);
  expect(code).toBe(3);
  const [, taskId] = /--task (\S+)/.exec(stderr);
  expect(await call(talker, ["Oslo", "--task", taskId])).toMatchObject({ code: 0, stdout: "Booked.\n" });
});

test("a stream that is cut twice is resumed, with no gap and no repeat", async () => {
  const [first, second] = [gate(), gate()];
  model.play({ text: ["One ", first, "two ", second, "three"] });
  const running = await launchCall(talker, "Count");

  for (const [seen, next] of [
    ["One ", first],
    ["One two ", second],
  ] as const) {
    await eventually(() => running.text.stdout === seen);
    gateway.cut();
    next.open();
  }
  expect([(await running.exited).code, running.text.stdout]).toEqual([0, "One two three\n"]);
  expect(model.requests).toHaveLength(1);
});

test("Ctrl-C cancels the task", async () => {
  model.play({ text: ["Thinking", gate()] });
  const running = await launchCall(talker, "Think");
  await eventually(() => running.text.stdout === "Thinking");
  await running.kill("SIGINT");
  expect((await running.exited).code).toBe(130);
  await eventually(() => model.requests[0].aborted);
});

test("a failed task exits with 1", async () => {
  model.play({ status: 400 });
  expect(await call(talker, ["Fail"])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("failed: task"),
  });
});

test("what is wrong with a call takes one line", async () => {
  const closed = `http://127.0.0.1:${await freePort()}/`;
  const cases = [
    [{ ...echo, key: undefined }, [], "needs a key: set BERTH_KEY"],
    [{ ...echo, key: "berth_key_12…" }, [], "that no key has"],
    [{ ...echo, key: "wrong" }, [], "refused the key"],
    [{ cardUrl: `${gateway.url}/api/a2a/cards/gone/` }, [], "no Card at that URL (HTTP 404)"],
    [{ cardUrl: closed }, [], "ECONNREFUSED"],
    [{ cardUrl: "Hello" }, [], "starts with http"],
    [echo, ["--file", join(tempDir(), "missing")], "Cannot attach"],
  ];
  for (const [key, args, cause] of cases) {
    const { code, stderr } = await call(key, ["Hi", ...args]);
    expect([code, stderr.split("\n")]).toEqual([1, [expect.stringContaining(cause), ""]]);
  }
});

test("an A2A 0.3 agent that cannot stream is polled", async () => {
  const task = (state, more = {}) => ({ kind: "task", id: "t", contextId: "c", status: { state }, ...more });
  const done = task("completed", {
    artifacts: [{ artifactId: "a", parts: [{ kind: "text", text: "Old but well" }] }],
  });
  const answers = { "message/send": [task("submitted")], "tasks/get": [task("working"), done] };
  const old = await startHttpServer((_request, response, body) => {
    if (body) {
      const result = answers[body.method]?.shift();
      const reply = result ? { result } : { error: { code: -32601, message: "Method not found" } };
      return sendJson(response, { jsonrpc: "2.0", id: body.id, ...reply });
    }
    const modes = { defaultInputModes: ["text/plain"], defaultOutputModes: ["text/plain"] };
    const about = { name: "Old", description: "", version: "1", protocolVersion: "0.3.0", skills: [] };
    sendJson(response, { ...about, ...modes, url: old.url, capabilities: {} });
  });
  expect(await call({ cardUrl: old.url }, ["Hi"])).toMatchObject({ code: 0, stdout: "Old but well\n" });
});
