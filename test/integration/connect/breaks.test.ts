/** A run outlives its socket and its replica. Each agent here has `onCrash: "fail"`, so nothing may be run twice. */
import { beforeAll, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, streamedText } from "@/test/support/caller";
import { connectedAgent, programOf, startConnector, startLine } from "@/test/support/connector";
import { modelRuntime, tokenPrices } from "@/test/support/hosting";
import { gate } from "@/test/support/http-server";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

let berth, owner;
beforeAll(async () => {
  // Long enough for any machine to connect again within it.
  berth = await startBerth({ BERTH_LEASE_SECONDS: 60 });
  owner = await signUp(berth.url);
});

/** A connector behind a line that can be cut. `runs` counts the calls of `run`. */
async function connect(run, runtime = {}, fields = {}) {
  const agent = await connectedAgent(owner, runtime, fields);
  const line = await startLine(berth.url);
  const counts = { runs: 0 };
  const program = programOf({ run: (turn) => (counts.runs++, run(turn)) });
  const connector = await startConnector(line.url, agent.token, program);
  return {
    ...agent,
    line,
    counts,
    /** Breaks the connection, and does this before it comes back. */
    async whileAway(act = async () => {}) {
      const before = connector.connections();
      line.leadTo();
      line.cut();
      await eventually(async () => (await agent.connectors())[0].state === "away");
      await act();
      line.leadTo(berth.url);
      await eventually(() => connector.connections() > before);
    },
  };
}

const entriesOf = async (id: string, type: string) =>
  (await owner.api.getTimeline({ params: { id } })).items.filter((entry) => entry.type === type);

test("a stream sees every piece once, whether it was said before, during or after a break", async () => {
  const [during, said, after] = [gate(), gate(), gate()];
  const agent = await connect(async function* () {
    yield { type: "artifact", artifact: { name: "first", parts: [{ data: 1 }] } };
    yield { type: "note", note: { kind: "memo", name: "kept", value: 1 } };
    yield { type: "text", text: "Before \ud83d" };
    await during;
    yield { type: "text", text: "\udea2 during, " };
    said.open();
    await after;
    yield { type: "text", text: "after." };
    yield { type: "artifact", artifact: { name: "last", parts: [{ data: 2 }] } };
  });

  const events = [];
  for await (const event of agent.sendStreaming("Go")) {
    events.push(event);
    if (event.artifactUpdate?.artifact.name !== "answer") continue;
    await agent.whileAway(() => (during.open(), said));
    after.open();
  }
  const task = await agent.getTask(events[0].task.id);
  expect([streamedText(events), answerOf(task)]).toEqual(Array(2).fill("Before 🚢 during, after."));
  expect(task.artifacts.map(({ name }) => name)).toEqual(["first", "answer", "last"]);
  expect(await entriesOf(task.id, "memo")).toHaveLength(1);
  expect([task.status.state, agent.counts.runs]).toEqual(["TASK_STATE_COMPLETED", 1]);
});

test("a once, a hold, its usage and a continue that straddle a break each count once", async () => {
  const [held, open] = [gate(), gate()];
  const agent = await connect(
    async function* ({ step, once }) {
      if (step === 2) return yield { type: "text", text: await once("name", () => "run again") };
      await once("name", () => "stored");
      yield { type: "reserve", inputTokens: 50 };
      yield { type: "usage", inputTokens: 40, outputTokens: 1 };
      yield { type: "continue" };
      held.open();
      await open;
      yield { type: "note", note: { kind: "memo", name: "tool", value: 1 } };
    },
    {},
    { priceMicroUsd: tokenPrices },
  );
  const { id } = await agent.start("Go");
  await held;
  await agent.whileAway(async () => open.open());

  const task = await agent.until(id, "COMPLETED");
  expect([answerOf(task), task.metadata.berth.receipt.costMicroUsd, agent.counts.runs]).toEqual([
    "stored",
    42,
    2,
  ]);
  for (const type of ["once", "held", "memo"]) expect(await entriesOf(id, type)).toHaveLength(1);
});

test("a model call that is streaming when the line breaks is made once, and all of it arrives", async () => {
  const model = await startModelServer();
  const rest = gate();
  model.play({ text: ["First half, ", rest, "second half."] });
  const { providerId } = await modelRuntime(owner, model);
  const agent = await connect(
    async function* (turn) {
      yield* turn.model("Speak");
    },
    {},
    { priceMicroUsd: tokenPrices, models: [{ providerId, model: "scripted" }] },
  );
  const { id } = await agent.start("Go");
  await eventually(async () => answerOf(await agent.getTask(id)) !== "");
  await agent.whileAway();
  rest.open();

  expect(answerOf(await agent.until(id, "COMPLETED"))).toBe("First half, second half.");
  expect([model.requests.length, agent.counts.runs]).toEqual([1, 1]);
  expect(await entriesOf(id, "charged")).toHaveLength(1);
});

test("a delegation that is waiting when the line breaks keeps its child", async () => {
  const child = await connectedAgent(owner);
  const agent = await connect(
    async ({ delegate, parts }) => answerOf(await delegate({ agentId: child.agent.id, parts })),
    { delegateAgentIds: [child.agent.id] },
  );
  const { id } = await agent.start("Go");
  await eventually(async () => (await agent.inspect(id)).children.length > 0);
  await agent.whileAway();
  await startConnector(berth.url, child.token, programOf({ run: async () => "From the child" }));

  expect(answerOf(await agent.until(id, "COMPLETED"))).toBe("From the child");
  expect((await agent.inspect(id)).children).toHaveLength(1);
});

test("a message that comes during a break gets a run of its own, and a cancel stops the run", async () => {
  const [began, open, aborted] = [gate(), gate(), gate()];
  const agent = await connect(async ({ parts: [{ text }], signal }) => {
    if (text === "Hang") signal.addEventListener("abort", aborted.open);
    if (agent.counts.runs === 2) began.open();
    await (text === "Hang" ? aborted : open);
    return `${text}.`;
  });
  const [first, hanging] = [await agent.start("One"), await agent.start("Hang")];
  await began;
  await agent.whileAway(async () => {
    await agent.start("Two", { taskId: first.id });
    await agent.cancel(hanging.id);
  });
  open.open();
  expect(answerOf(await agent.until(first.id, "COMPLETED"))).toBe("One.Two.");
  await aborted;
});

test("a turn whose start was lost with the socket is begun on the next", async () => {
  const agent = await connect(async () => "Done");
  agent.line.silence();
  const { id } = await agent.start("Go");
  await agent.until(id, "WORKING");
  await agent.whileAway();
  expect([answerOf(await agent.until(id, "COMPLETED")), agent.counts.runs]).toEqual(["Done", 1]);
});

test("a restart of Berth loses and doubles nothing", async () => {
  const open = gate();
  const agent = await connect(async function* () {
    yield { type: "text", text: "Before, " };
    await open;
    yield { type: "text", text: "after." };
  });
  const { id } = await agent.start("Go");
  await eventually(async () => answerOf(await agent.getTask(id)) !== "");
  await berth.stop();
  open.open();
  berth = await startBerth(berth.settings);

  expect([answerOf(await agent.until(id, "COMPLETED")), agent.counts.runs]).toEqual(["Before, after.", 1]);
  expect((await owner.api.listRecoveries()).items).toEqual([]);
});
