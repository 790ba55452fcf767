import { expect, test } from "vitest";
import { eventually, spawnBerth } from "@/test/support/berth";
import { answerOf, streamedText } from "@/test/support/caller";
import { host, modelRuntime } from "@/test/support/hosting";
import { startMcpServer } from "@/test/support/mcp-server";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startRemoteAgent } from "@/test/support/remote-agent";

test("after kill -9, an approval still waits with its reasoning, a remote task reattaches, and no tool runs twice", async () => {
  const berth = await spawnBerth({ BERTH_LEASE_SECONDS: 4 });
  const owner = await signUp(berth.url);
  const [model, mcp] = [await startModelServer(undefined, { service: "deepseek" }), await startMcpServer()];
  const { id: serverId } = await owner.api.createMcpServer({ body: { name: "Tools", url: mcp.url } });
  const tools = [
    { serverId, name: "transfer", needsApproval: true },
    { serverId, name: "wait" },
  ];
  const clerk = await host(owner, { ...(await modelRuntime(owner, model)), tools });
  const calls = { Pay: { name: "transfer", input: { amount: 5 } }, Wait: { name: "wait", input: {} } };
  model.script = ({ lastText }) =>
    calls[lastText] ? { reasoning: `To ${lastText}`, toolCalls: [calls[lastText]] } : `Heard: ${lastText}`;

  const [whileDown, afterRestart] = [gate(), gate()];
  const remote = await startRemoteAgent(async (_, say) => {
    say("one");
    await whileDown;
    say(" two");
    await afterRestart;
    say(" three");
  });
  const writer = await host(owner, { kind: "remote", url: remote.url }, { priceMicroUsd: { perTask: 7 } });

  const payment = await clerk.send("Pay");
  const interrupted = await clerk.start("Wait");
  const writing = await writer.start("Count");
  await eventually(
    async () => mcp.calls.length === 1 && answerOf(await writer.getTask(writing.id)) === "one",
  );
  await clerk.start("Still there?", { taskId: interrupted.id });

  await berth.kill("SIGKILL");
  whileDown.open();
  await spawnBerth(berth.settings);

  const events = [];
  for await (const event of writer.subscribe(writing.id)) {
    events.push(event);
    if (streamedText(events) === "one two") afterRestart.open();
  }
  expect(streamedText(events)).toBe("one two three");
  expect(await writer.getTask(writing.id)).toMatchObject({
    status: { state: "TASK_STATE_COMPLETED" },
    artifacts: [{ parts: [{ text: "one two three" }] }],
    metadata: { berth: { recovery: { decision: "reattached" }, receipt: { costMicroUsd: 7 } } },
  });
  expect(remote.sent()).toHaveLength(1);

  const { state, awaitedCall } = await clerk.inspect(payment.id);
  expect([state, awaitedCall.input]).toEqual(["auth-required", { amount: 5 }]);
  await owner.api.decideApproval({
    params: { id: payment.id },
    body: { callId: awaitedCall.callId, approved: true },
  });
  await eventually(async () => answerOf(await clerk.getTask(payment.id)) === "Heard: Sent 5");
  const paid = model.requests.find(({ lastText }) => lastText === "Sent 5");
  expect(paid.body.messages[2].reasoning_content).toBe("To Pay");

  await eventually(async () => answerOf(await clerk.getTask(interrupted.id)) === "Heard: Still there?");
  expect(mcp.calls.map(({ tool }) => tool)).toEqual(["wait", "transfer"]);
});
