import { randomBytes } from "node:crypto";
import { recordProvenance } from "@/server/tasks/erasure/provenance";
import { recordConnector } from "@/server/agents/connectors";
import { findCurrentBalances } from "@/server/billing/budgets";
import { columnsOf } from "@/server/cases/stored-case";
import { eventually, openTestCore, spawnBerth, type TestSettings } from "./berth";
import { caller, userMessage } from "./caller";
import { presenceOf } from "./connector";
import { gate, startHttpServer } from "./http-server";
import { connectMcp } from "./mcp-client";
import { startModelServer } from "./model-server";
import { signUp } from "./owner";
import { signedIn } from "./session";

/** What text columns, line readers and JSON parsers get wrong. */
const awkwardText = "nul \u0000, half \ud800, lines \u2028\r\n, 契約 🚢, quotes '\"\\";

const newSecret = (name: string) => `${name}-${randomBytes(12).toString("hex")}`;

/** Uses a real Berth, a crash included, until every table has a row, and then stops it. */
export async function fillEveryTable(given: TestSettings = {}) {
  const first = await spawnBerth({ BERTH_LEASE_SECONDS: 2, ...given });
  const { url, settings } = first;
  const model = await startModelServer();
  const hook = await startHttpServer((_request, response) => response.end());
  const sealed = {
    provider: newSecret("provider"),
    mcp: newSecret("mcp"),
    mcpClient: newSecret("mcp-client"),
    remote: newSecret("remote"),
    webhook: newSecret("webhook"),
    trigger: newSecret("trigger"),
  };

  // The tests hash the usual password cheaply, so a backup that was made outside them would not take it.
  const owner = await signUp(url, { email: "owner@example.test", password: newSecret("password") });
  const { api } = owner;
  await signedIn(url, owner);
  const wrongPassword = newSecret("wrong");
  await fetch(`${url}/api/v1/tokens`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ name: "No", email: "other@example.test", password: wrongPassword }),
  });
  const invitation = await api.createInvitation({ body: { role: "viewer" } });
  await api.createMcpServer({
    body: {
      name: "Tools",
      url: hook.url,
      headers: { Authorization: sealed.mcp },
      auth: { type: "oauth", clientId: "berth", clientSecret: sealed.mcpClient },
    },
  });
  await owner.createAgent({
    name: "Remote",
    runtime: { kind: "remote", url: hook.url, auth: { type: "bearer", token: sealed.remote } },
  });

  const deleted = await owner.createAgent({ name: "Deleted" });
  await caller(await owner.issueKey(deleted.id)).send("Be tallied");
  await api.deleteAgent({ params: deleted });

  const echo = await owner.createAgent({ priceMicroUsd: { perTask: 250 } });
  const customer = await api.createCustomer({ body: { name: "Harbour Ltd" } });
  const key = await owner.issueKey(echo.id, { budgetMicroUsd: 1_000_000, customerId: customer.id });
  const params = { id: key.id };
  await api.trustIssuer({ params, body: { issuer: "https://issuer.example.test", jwksUrl: hook.url } });
  await api.setInspector({ params, body: { minutes: 10 } });
  await fetch(key.cardUrl);
  const echoed = await caller(key).rpc("SendMessage", {
    message: userMessage(awkwardText),
    configuration: {
      taskPushNotificationConfig: {
        url: hook.url,
        authentication: { scheme: "Bearer", credentials: sealed.webhook },
      },
    },
  });
  await caller(await owner.issueKey(echo.id)).send("", {
    parts: [{ raw: Buffer.alloc(800_000, awkwardText).toString("base64"), filename: "two-chunks.bin" }],
  });
  const session = await connectMcp("2025-11-25", key);
  await session.ask("Be named by a session");
  await session.close();
  await eventually(async () => (await api.listDeliveries()).items.length > 0);

  const trigger = await api.createTrigger({
    params: echo,
    body: { name: "Pushes", kind: "webhook", signature: "github", secret: sealed.trigger },
  });
  await api.runTrigger({ params: trigger });

  await api.saveDraft({ params: echo, body: { ...echo, description: "Not live yet." } });

  const connected = await owner.createAgent({ name: "Connected", runtime: { kind: "connected" } });
  const connectorToken = await api.createConnectorToken({ params: connected, body: { name: "Laptop" } });

  const destination = await api.createAlertDestination({
    body: { url: hook.url, events: ["budget.exhausted"] },
  });
  await caller(await owner.issueKey(echo.id, { budgetMicroUsd: 0 })).send("Be unpaid");

  const provider = await api.createProvider({
    body: { name: "Models", kind: "openai-compatible", baseUrl: model.baseUrl, apiKey: sealed.provider },
  });
  const asker = await owner.createAgent({
    name: "Asker",
    runtime: { kind: "model", providerId: provider.id, model: "scripted", instructions: "Ask first." },
    priceMicroUsd: { perMillionInputTokens: 1_000_000, perMillionOutputTokens: 2_000_000 },
  });
  const askerKey = await owner.issueKey(asker.id);
  model.play({ toolCalls: [{ name: "ask_caller", input: { question: "Which port?" } }] });
  const paused = await caller(askerKey).send("Book a berth");
  // Providers do repeat the key in their refusals.
  model.play({ status: 401, error: `Incorrect API key: ${sealed.provider}` });
  await caller(askerKey).send("Be refused");

  model.play({ text: ["Half an answer", gate()] });
  await caller(askerKey).start("Be cut off");
  await eventually(() => model.requests.length > 0);
  await eventually(async () => (await api.listExchanges({ params })).items.length > 0);
  await first.kill("SIGKILL");
  const second = await spawnBerth(settings);
  await eventually(async () => (await api.listRecoveries()).items.length > 0);
  await eventually(async () => (await api.listTasks({ query: { q: "Which port?" } })).items.length > 0);
  await eventually(async () => (await api.listRaisedAlerts()).items.length > 0);
  await second.kill();

  const core = await openTestCore(settings);
  await core.db.identity.create({ data: { provider: "github", subject: "1", userId: owner.id } });
  const body = JSON.stringify({ totalMicroUsd: 0, lines: [] });
  await core.db.statement.create({ data: { customerId: customer.id, month: new Date(0), body } });
  await core.db.$transaction((tx) => recordProvenance(tx, paused.id));
  const ofEcho = { workspaceId: owner.workspaceId, agentId: echo.id };
  const saved = await core.db.testCase.create({
    data: {
      ...ofEcho,
      position: 0,
      sourceTaskId: paused.id,
      ...columnsOf({ name: "Greets", message: "Hi" }),
    },
  });
  const result = {
    caseId: saved.id,
    caseChangedAt: saved.changedAt,
    version: 1,
    keyId: key.id,
    verdict: "canceled",
  };
  await core.db.testRun.create({ data: { ...ofEcho, startedBy: owner.email, results: { create: result } } });
  // As a replica leaves it that dies halfway, but not due for as long as any test runs.
  const { workspaceId } = owner;
  const subject = JSON.stringify({ taskId: deleted.id });
  await core.db.erasure.create({
    data: { workspaceId, subject, lastTaskId: deleted.id, dueAt: new Date("9999-01-01") },
  });
  // A connector that has lost its socket. A real one would be gone by now.
  await recordConnector(
    core.db,
    presenceOf(connectorToken),
    { skills: [], inputModes: ["*/*"], outputModes: ["*/*"] },
    60,
  );
  // Whatever starts on a copy of this store must not call on a port that was this run's.
  await core.db.pushConfig.updateMany({ data: { dueAt: null } });
  await core.db.alertDelivery.updateMany({ data: { dueAt: null } });
  const { spentMicroUsd } = (await findCurrentBalances(core.db, [key.id])).get(key.id);
  await core.close();

  const { email, password, token } = owner;
  return {
    settings,
    log: first.output() + second.output(),
    secrets: [
      ...Object.values(sealed),
      password,
      wrongPassword,
      token,
      invitation.token,
      connectorToken.token,
      trigger.url,
      destination.secret,
    ].concat([key, askerKey].flatMap(({ key, cardUrl }) => [key, cardUrl.split("/").at(-2)])),
    /** What a later test needs in order to use a copy of the store. */
    facts: {
      owner: { email, password, token },
      providerKey: sealed.provider,
      echo: {
        keyId: key.id,
        spentMicroUsd,
        key: key.key,
        cardPath: new URL(key.cardUrl).pathname,
        task: echoed.result.task,
      },
      asker: { key: askerKey.key, cardPath: new URL(askerKey.cardUrl).pathname, pausedTaskId: paused.id },
    },
  };
}
