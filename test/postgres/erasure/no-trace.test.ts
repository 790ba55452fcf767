/** A marked word goes wherever a caller can put one. Every table is then searched, so a new one is covered too. */
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { checkBooks } from "@/server/tasks/check-books";
import { drivers, has } from "@/test/integration/ways/driver";
import { eventually, startBerth } from "@/test/support/berth";
import { caller, userMessage } from "@/test/support/caller";
import { runCases } from "@/test/support/cases";
import { tablesHolding } from "@/test/support/dump";
import { expireLeases } from "@/test/support/engine";
import { filePart, modelRuntime, tokenPrices } from "@/test/support/hosting";
import { startIssuer } from "@/test/support/issuer";
import { startMcpServer } from "@/test/support/mcp-server";
import { startModelServer } from "@/test/support/model-server";
import { createGate, scriptedAgent } from "@/test/support/protocol/scripted";
import { startReceiver } from "@/test/support/receiver";

const berth = await startBerth({ BERTH_MODULES_DIR: join(import.meta.dirname, "modules") });
const { db } = berth.services;
const scripted = await scriptedAgent(berth.url);
const { owner } = scripted;
const { api } = owner;
const [model, issuer, receiver, mcp] = await Promise.all([
  startModelServer(({ lastText }) => lastText),
  startIssuer(),
  startReceiver(() => 500),
  startMcpServer(),
]);
const runtime = await modelRuntime(owner, model);
const gossip = await owner.createAgent({
  runtime: { kind: "module", name: "gossip", options: { helperId: (await owner.createAgent()).id } },
  models: [{ providerId: runtime.providerId, model: runtime.model }],
  priceMicroUsd: tokenPrices,
});

const newWord = () => `marked${randomBytes(6).toString("hex")}`;
const largeFile = (word) => Buffer.from(`${word} `.repeat(1000));
const isIndexed = (word) =>
  eventually(async () => (await api.listTasks({ query: { q: word } })).items.length > 0);

/** An inspected key, and a caller with the word in its headers and its end user's identity. */
async function markedCaller(word: string, agentId: string, customerId?: string) {
  const key = await owner.issueKey(agentId, { customerId, requestsPerMinute: null });
  const { trustedIssuer } = await api.trustIssuer({
    params: key,
    body: { issuer: issuer.issuer, jwksUrl: issuer.jwksUrl },
  });
  await api.setInspector({ params: key, body: { minutes: 10 } });
  const identity = await issuer.sign({ sub: word, act: { sub: word }, aud: trustedIssuer.audience });
  const headers = { "berth-identity": identity, "user-agent": word, "x-note": word };
  const call = (method, params, more = {}) => caller(key).call(method, params, { ...headers, ...more });
  return { key, call };
}

const everywhere = (word: string, text = word) => ({
  message: userMessage(text, {
    messageId: `${word}-${randomBytes(4).toString("hex")}`,
    contextId: word,
    metadata: { [word]: word },
    referenceTaskIds: [word],
    extensions: [`https://${word}.example.test`],
    parts: [
      { text, metadata: { word } },
      { data: { [word]: word } },
      filePart(`small ${word}`, { filename: `${word}.txt`, mediaType: `text/${word}` }),
      filePart(largeFile(word), { filename: `${word}.bin`, mediaType: "application/octet-stream" }),
      { url: `${receiver.url}/${word}`, mediaType: "text/plain" },
    ],
  }),
  metadata: { word },
  configuration: {
    acceptedOutputModes: ["text/plain", "application/json", `text/${word}`],
    taskPushNotificationConfig: {
      id: word,
      url: `${receiver.url}/${word}?word=${word}`,
      token: word,
      authentication: { scheme: "Bearer", credentials: word },
    },
  },
});

/** A task with a child, a metered call, an approval that quotes it, a cause, and a webhook that is being retried. */
async function gossipAbout(word: string, customerId?: string) {
  const { call, key } = await markedCaller(word, gossip.id, customerId);
  const { task } = await call("SendMessage", everywhere(word), { "idempotency-key": word });
  const { awaitedCall } = await api.getTask({ params: task });
  await api.decideApproval({
    params: task,
    body: { callId: awaitedCall.callId, approved: true, reason: `It said ${word}` },
  });
  await eventually(async () => expect((await api.getTask({ params: task })).cause).toContain(word));
  await eventually(async () => (await api.listDeliveries({ query: { taskId: task.id } })).items.length > 0);
  await eventually(async () => (await api.listExchanges({ params: key })).items.length > 0);
  await isIndexed(word);
  return { call, task };
}

const usualTables = [
  "audit_entries",
  "file_chunks",
  "passages",
  "push_configs",
  "task_events",
  "tasks",
  "wire_exchanges",
];

test("erasing a task leaves no trace of it", async () => {
  const word = newWord();
  const { task } = await gossipAbout(word);
  expect(await tablesHolding(word, berth)).toEqual(expect.arrayContaining(usualTables));

  await api.eraseTask({ params: task });
  expect(await tablesHolding(word, berth)).toEqual([]);
});

test("erasing a task takes along the cases that were made from it, and what their runs said", async () => {
  const word = newWord();
  const agent = await owner.createAgent();
  const task = await caller(await owner.issueKey(agent.id)).send("", everywhere(word).message);
  await api.saveTaskAsCase({ params: task, body: { name: "Saved" } });
  const exported = parse(await (await api.exportWorkspace()).text()).agents[agent.handle];
  const renamed = { ...exported, cases: [{ ...exported.cases[0], name: "Renamed" }] };
  await api.applyFile({ body: { file: { agents: { [agent.handle]: renamed } } } });
  expect((await runCases(owner, agent)).live).toMatchObject({ passed: 2 });
  expect(await tablesHolding(word, berth)).toEqual(expect.arrayContaining(["test_cases", "test_results"]));

  await api.eraseTask({ params: task });
  expect(await tablesHolding(word, berth)).toEqual([]);
});

test("erasing a context leaves no trace of it, but a file stays for as long as another task has it", async () => {
  const word = newWord();
  const { call, task } = await gossipAbout(word);
  await call("SendMessage", everywhere(word));
  const other = caller(await scripted.newKey());
  const sharer = await other.send("", { parts: [filePart(largeFile(word))] });

  await api.eraseContext({ params: task });
  expect(await tablesHolding(word, berth)).toEqual(["file_chunks"]);
  expect((await other.getTask(sharer.id)).artifacts[0].parts[0].raw).toBe(largeFile(word).toString("base64"));
  await api.eraseTask({ params: sharer });
  expect(await tablesHolding(word, berth)).toEqual([]);
});

test("erasing a customer's data on another replica leaves no trace of it, by any way in", async () => {
  const word = newWord();
  const { id: customerId } = await api.createCustomer({ body: { name: "Acme" } });
  await gossipAbout(word, customerId);

  const { call } = await markedCaller(word, scripted.agent.id, customerId);
  const firstGeneration = {
    id: word,
    sessionId: word,
    message: { role: "user", parts: [{ type: "text", text: word }] },
  };
  await call("tasks/send", firstGeneration, { "a2a-version": undefined });
  const stranger = await markedCaller(word, scripted.agent.id, customerId);
  await expect(stranger.call("GetTask", { id: word })).rejects.toMatchObject({ code: -32001 });

  const server = await api.createMcpServer({ body: { name: "Tools", url: mcp.url } });
  const tools = [{ serverId: server.id, name: "rows", needsApproval: true }];
  const thinker = await markedCaller(
    word,
    (await owner.createAgent({ runtime: { ...runtime, tools } })).id,
    customerId,
  );
  const toolCall = { reasoning: word, toolCalls: [{ name: "rows", id: word, input: { word } }] };
  model.play(toolCall, toolCall);
  const { task } = await thinker.call("SendMessage", { message: userMessage(word) });
  await api.decideApproval({ params: task, body: { callId: word, approved: false, reason: word } });
  await eventually(async () => (await api.getTask({ params: task })).state === "auth-required");

  const retries = [];
  // A schedule's message is its owner's.
  for (const driver of drivers.filter(({ via }) => via !== "schedule")) {
    const key = await scripted.newKey({ customerId });
    await api.setInspector({ params: key, body: { minutes: 10 } });
    const client = await driver.connect({ url: `${berth.url}/api`, key, owner });
    const file = { name: `${word}.bin`, mediaType: "application/octet-stream", bytes: largeFile(word) };
    const send = () => client.send(word, { retryKey: word, ...(has(driver, "file in") && { file }) });
    expect(await send(), driver.name).toMatchObject({ ok: true, text: expect.stringContaining(word) });
    if (has(driver, "retry")) retries.push({ driver, send });
  }

  async function startHeld() {
    const { message } = everywhere(word, `${(await createGate()).text} ${word}`);
    const { task } = await call("SendMessage", { message, configuration: { returnImmediately: true } });
    await eventually(async () => (await api.getTask({ params: task })).artifacts.length > 0);
  }
  await startHeld();
  await expireLeases(berth.services);
  const replica = await startBerth({ ...berth.settings, PORT: undefined });
  await eventually(async () => (await api.listRecoveries()).items.length > 0);
  await startHeld();
  expect(await tablesHolding(word, berth)).toEqual(expect.arrayContaining(usualTables));

  await owner.at(replica.url).api.eraseCustomerData({ params: { id: customerId } });
  expect(await tablesHolding(word, berth)).toEqual([]);

  const rows = await db.ledgerEntry.count();
  for (const { driver, send } of retries) {
    const text = expect.stringMatching(has(driver, "reasons") ? /erased/ : /\w/);
    expect(await send(), driver.name).toMatchObject({ ok: false, text });
  }
  await eventually(() => berth.services.tasks.runningTurns() + replica.services.tasks.runningTurns() === 0);
  expect([await db.ledgerEntry.count(), await checkBooks(db)]).toEqual([rows, []]);
  // Stopping writes out whatever was still buffered.
  await Promise.all([berth.stop(), replica.stop()]);
  expect(await tablesHolding(word, berth)).toEqual([]);
});
