import { readFile, readdir } from "node:fs/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { answerOf, caller } from "@/test/support/caller";
import { startMcpServer } from "@/test/support/mcp-server";
import { startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";

let berth, admin, member, model, api;

beforeAll(async () => {
  berth = await startBerth({ BERTH_ALLOW_NETWORKS: "" });
  admin = await signUp(berth.url);
  member = await admin.invite("member");
  model = await startModelServer();
  api = admin.api;
});

const saying = (...texts) => texts.map((text) => expect.stringMatching(text));
const addProvider = (fields = {}) =>
  api.createProvider({
    body: { name: "Local", kind: "openai-compatible", baseUrl: model.baseUrl, ...fields },
  });
const modelAgent = async (name, fields = {}) =>
  admin.createAgent({
    name,
    runtime: { kind: "model", providerId: (await addProvider()).id, model: "scripted", ...fields },
  });
const save = (agent, fields, owner = admin) =>
  owner.api.updateAgent({ params: agent, body: { ...agent, ...fields } });
const toEcho = { runtime: { kind: "module", name: "echo" } };
const lastAudit = async () => (await api.listAudit()).items[0];

const request = (method, path, body = undefined) =>
  fetch(`${berth.url}/api/v1${path}`, {
    method,
    headers: { authorization: `Bearer ${admin.token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });

/** The warnings of a change that is asked about first, and so not made. */
const askedFirst = (route, input) =>
  api[route]({ ...input, onWarning: "refuse" }).then(
    () => "It was made",
    (error) => (error.status === 409 ? error.warnings : error),
  );

describe("a change that breaks something", () => {
  test("keeps its status, and says so in a header and in its reply", async () => {
    const { id } = await addProvider({ name: "模型", apiKey: "sk-1" });
    const harmless = await request("PATCH", `/providers/${id}`, { name: "模型" });
    expect([harmless.headers.has("berth-warning"), "warnings" in (await harmless.json())]).toEqual([
      false,
      false,
    ]);

    const response = await request("PATCH", `/providers/${id}`, { baseUrl: berth.url });
    const { warnings, hasApiKey } = await response.json();
    expect([response.status, hasApiKey, warnings]).toEqual([200, false, saying("模型 loses its API key")]);
    expect(decodeURIComponent(response.headers.get("berth-warning"))).toBe(warnings[0]);
  });

  test("is not made, nor audited, when the request asks for that", async () => {
    const agent = await admin.createAgent();
    const entry = await lastAudit();
    const body = { ...agent, priceMicroUsd: { perMillionInputTokens: 1 } };
    expect(await askedFirst("updateAgent", { params: agent, body })).toEqual(saying("never charged"));
    expect([await api.getAgent({ params: agent }), await lastAudit()]).toEqual([agent, entry]);
    expect(await askedFirst("updateAgent", { params: agent, body: { ...agent, name: "B" } })).toBe(
      "It was made",
    );
    expect(await api.getAgent({ params: agent })).toMatchObject({
      name: "B",
      priceMicroUsd: agent.priceMicroUsd,
    });
  });
});

describe("a connection", () => {
  test("keeps its key and the admin's trust through a trailing slash, and names who needs a key that goes", async () => {
    const provider = await addProvider({ apiKey: "sk-kept" });
    await modelAgent("Writer", { providerId: provider.id });
    const change = (body) => member.api.updateProvider({ params: provider, body });
    expect((await change({ baseUrl: `${model.baseUrl}/` })).warnings).toBeUndefined();
    expect((await lastAudit()).detail).toMatchObject({
      name: "Local",
      changes: { baseUrl: { from: model.baseUrl, to: `${model.baseUrl}/` } },
    });
    expect((await member.api.testProvider({ params: provider, body: { model: "scripted" } })).ok).toBe(true);
    expect(model.requests.at(-1).headers.authorization).toBe("Bearer sk-kept");

    expect((await change({ baseUrl: berth.url })).warnings).toEqual(
      saying("not a public address", "loses its API key.*the agent Writer"),
    );
  });

  test("keeps its headers through a trailing slash, and beside a new one if told to", async () => {
    const { url } = await startMcpServer({ token: "sesame" });
    const headers = { Authorization: "Bearer sesame", "X-Tenant": "a" };
    const server = await api.createMcpServer({ body: { name: "Bank", url: `${url}/`, headers } });
    const change = (body) => member.api.updateMcpServer({ params: server, body });
    const kept = await change({
      url,
      headers: { "x-tenant": "b" },
      keepHeaders: ["authorization", "X-Tenant"],
    });
    expect([kept.headerNames, kept.warnings]).toEqual([["Authorization", "x-tenant"], undefined]);
    expect((await api.testMcpServer({ params: server })).ok).toBe(true);
    expect(JSON.stringify(await lastAudit())).not.toContain("sesame");

    expect((await change({ headers: { "X-Tenant": "c" } })).warnings).toEqual(
      saying("loses its header Authorization.$"),
    );
    expect(await change({ url: berth.url, keepHeaders: ["X-Tenant"] })).toMatchObject({
      headerNames: [],
      warnings: saying("not a public address", "loses its header X-Tenant"),
    });
  });

  test("at a private URL is warned of wherever a member gives one", async () => {
    const url = berth.url;
    const key = await admin.issueKey((await admin.createAgent()).id);
    const remote = await admin.createAgent({ runtime: { kind: "remote", url } });
    for (const saved of [
      await member.api.createProvider({ body: { name: "P", kind: "openai", baseUrl: url } }),
      await member.api.createMcpServer({ body: { name: "M", url } }),
      await member.api.trustIssuer({ params: key, body: { issuer: "idp", jwksUrl: url } }),
      await save(remote, { runtime: { kind: "remote", url: `${url}/moved` } }, member),
    ]) {
      expect(saved.warnings).toEqual(saying(`not connect to ${new URL(url).host}`));
    }
    expect(remote.warnings).toBeUndefined();
  });

  test("names the versions that need it when it is deleted, and they can still be restored", async () => {
    const server = await api.createMcpServer({ body: { name: "Bank", url: berth.url } });
    const agent = await modelAgent("Cashier", { tools: [{ serverId: server.id, name: "add" }] });
    await save(agent, { description: "Second" });
    await save(agent, toEcho);
    for (const path of [`/providers/${agent.runtime.providerId}`, `/mcp-servers/${server.id}`]) {
      const { status, headers } = await request("DELETE", path);
      expect([status, headers.get("berth-warning")]).toEqual([
        204,
        ...saying(/Cashier \(versions 1 and 2\)/),
      ]);
    }

    const restore = (body) => api.rollBackAgent({ params: agent, body: { version: 1, ...body } });
    expect((await refusal(restore({}))).message).toContain("has been deleted");
    expect((await restore({ providerId: (await addProvider()).id })).warnings).toEqual(
      saying("the tool add"),
    );
    model.play({ text: "Restored" });
    expect(answerOf(await caller(await admin.issueKey(agent.id)).send("Hi"))).toBe("Restored");
  });
});

describe("a rollback of a remote agent", () => {
  let upstream;
  beforeAll(async () => void (upstream = await admin.issueKey((await admin.createAgent()).id)));

  test.each([
    ["bearer", () => ({ token: upstream.key })],
    ["header", () => ({ name: "Authorization", token: `Bearer ${upstream.key}` })],
    [
      "oauth",
      () => ({
        tokenUrl: `${berth.url}/api/a2a/oauth/token`,
        clientId: upstream.id,
        clientSecret: upstream.key,
      }),
    ],
  ])("brings back its %s credentials and the admin's trust, whoever makes it", async (type, fields) => {
    const runtime = { kind: "remote", url: upstream.cardUrl };
    const agent = await admin.createAgent({ runtime: { ...runtime, auth: { type, ...fields() } } });
    expect(await save(agent, { runtime: { kind: "remote", url: model.baseUrl } })).toMatchObject({
      hasRemoteToken: false,
      warnings: saying("with no credentials"),
    });
    await save(agent, toEcho);

    const restored = await member.api.rollBackAgent({ params: agent, body: { version: 1 } });
    expect([restored.remoteAuth.type, restored.warnings]).toEqual([type, undefined]);
    expect(answerOf(await caller(await admin.issueKey(agent.id)).send("Through"))).toBe("Through");
  });

  test("says so when nothing is stored for the version's URL", async () => {
    const agent = await admin.createAgent({ runtime: { kind: "remote", url: upstream.cardUrl } });
    await save(agent, toEcho);
    await berth.services.db.remoteAccess.deleteMany({ where: { agentId: agent.id } });
    expect(await askedFirst("rollBackAgent", { params: agent, body: { version: 1 } })).toEqual(
      saying("No credentials are stored"),
    );
  });
});

describe("a new version", () => {
  test("names the keys that are limited to a skill whose id goes", async () => {
    const skills = (id) => [id, "write"].map((each) => ({ id: each, name: each }));
    const agent = await admin.createAgent({ skills: skills("read") });
    await admin.issueKey(agent.id, { name: "Reader", skillIds: ["read"] });
    await admin.issueKey(agent.id, { name: "Writer", skillIds: ["write"] });
    await api.revokeKey({ params: await admin.issueKey(agent.id, { name: "Gone", skillIds: ["read"] }) });
    expect((await save(agent, { skills: skills("view") })).warnings).toEqual(saying("read.*the key Reader,"));
  });

  test("has token prices on its Card only if it can charge them", async () => {
    const priceMicroUsd = { perTask: 1, perMillionInputTokens: 2, perMillionOutputTokens: 3 };
    async function priced(agent) {
      const { warnings } = await save(agent, { priceMicroUsd });
      const card = await (await fetch((await admin.issueKey(agent.id)).cardUrl)).json();
      return [Object.values(card.capabilities.extensions[0].params.priceMicroUsd).sort(), warnings];
    }
    expect(await priced(await modelAgent("Thinker"))).toEqual([[1, 2, 3], undefined]);
    for (const fields of [toEcho, { runtime: { kind: "remote", url: berth.url } }])
      expect(await priced(await admin.createAgent(fields))).toEqual([[0, 0, 1], saying("never charged")]);
  });

  test("counts the waiting tasks that it strands", async () => {
    const server = await api.createMcpServer({ body: { name: "Bank", url: (await startMcpServer()).url } });
    const agent = await modelAgent("Asker", {
      tools: [{ serverId: server.id, name: "add", needsApproval: true }],
    });
    const shop = caller(await admin.issueKey(agent.id));
    model.play({ toolCalls: [{ name: "ask_caller", input: { question: "Which?" } }] });
    await shop.send("One");
    model.play({ toolCalls: [{ name: "add", input: { a: 1, b: 2 } }] });
    await shop.send("Two");

    const ask = (fields) => askedFirst("updateAgent", { params: agent, body: { ...agent, ...fields } });
    expect(await ask(toEcho)).toEqual(saying("^2 tasks wait"));
    expect(await ask({ runtime: { ...agent.runtime, tools: [] } })).toEqual(saying("^1 task waits.* add "));
    expect(await ask({ runtime: { ...agent.runtime, model: "other" } })).toBe("It was made");
    expect((await lastAudit()).detail.changes).toEqual({
      "runtime.model": { from: "scripted", to: "other" },
    });
  });
});

describe("deleting an agent", () => {
  test("counts its own tasks apart from its family's, and leaves parents that can be saved", async () => {
    const child = await admin.createAgent({ name: "Clerk" });
    const boss = await modelAgent("Boss", { delegateAgentIds: [child.id] });
    model.play({ toolCalls: [{ name: "agent_clerk", input: { message: "File it" } }] }, { text: "Filed" });
    await caller(await admin.issueKey(boss.id)).send("Go");
    const counts = (params) => api.previewAgentDeletion({ params });
    expect(await counts(boss)).toMatchObject({ tasks: 1, keptTasks: 0, childTasks: 1 });
    expect(await counts(child)).toMatchObject({ tasks: 1, keptTasks: 1, childTasks: 0 });

    expect(await askedFirst("deleteAgent", { params: child })).toEqual(saying("the agent Boss"));
    await api.deleteAgent({ params: child });
    expect(await save(boss, { name: "Chief" })).toMatchObject({
      runtime: { delegateAgentIds: [] },
      warnings: saying("the deleted agent Clerk"),
    });
    expect((await api.rollBackAgent({ params: boss, body: { version: 1 } })).name).toBe("Boss");
  });

  test("leaves its name and its keys' in the ledger, its CSV and usage, as does an upgrade", async () => {
    const agent = await admin.createAgent({ name: "Retired", priceMicroUsd: { perTask: 7 } });
    const key = await admin.issueKey(agent.id);
    await caller(key).send("Hi");
    await api.updateKey({ params: key, body: { name: "Shop" } });
    await api.deleteAgent({ params: agent });
    const query = { agentId: agent.id };
    const named = { agents: [{ name: "Retired" }], keys: [{ name: "Shop" }] };
    expect(await api.getUsage({ query })).toMatchObject(named);
    expect(await (await api.exportLedger({ query })).text()).toContain('"Retired","Shop"');

    const { db } = berth.services;
    await db.deletedName.deleteMany();
    const folder = (await readdir("prisma/migrations")).find((name) => name.endsWith("_deleted_names"));
    const migration = await readFile(`prisma/migrations/${folder}/migration.sql`, "utf8");
    await db.$executeRawUnsafe(migration.slice(migration.indexOf("INSERT INTO")));
    expect(await api.getUsage({ query })).toMatchObject(named);
  });
});

describe("a rotation", () => {
  const issue = async () => admin.issueKey((await admin.createAgent()).id);
  const statusFor = async (key) => (await caller(key).post("ListTasks", {})).status;

  test("says that it ends the grace of the one before", async () => {
    const key = await issue();
    expect((await api.rotateKey({ params: key })).warnings).toBeUndefined();
    expect(await askedFirst("rotateKey", { params: key })).toEqual(saying("stops working at once"));
    expect(await statusFor(key)).toBe(200);
  });

  test("of an expired key says that its secret will not work, unless it moves the expiry", async () => {
    const key = await issue();
    await berth.services.db.key.update({ where: { id: key.id }, data: { expiresAt: new Date(1000) } });
    await api.updateKey({ params: key, body: { name: "Old", expiresAt: new Date(1000).toISOString() } });
    expect((await lastAudit()).detail.changes).toEqual({ name: { from: "Caller", to: "Old" } });
    expect(await askedFirst("rotateKey", { params: key })).toEqual(saying("Old has expired"));

    const rotated = await api.rotateKey({ params: key, body: { expiresAt: null } });
    expect(rotated.warnings).toBeUndefined();
    expect([await statusFor({ ...key, key: rotated.key }), await statusFor(key)]).toEqual([200, 401]);
  });
});

test("a public Card says when it moves, or leaves the root", async () => {
  const agent = await admin.createAgent();
  const publish = (slug) => api.publishAgent({ params: agent, body: { slug } });
  expect((await publish("first")).warnings).toBeUndefined();
  expect((await publish("second")).warnings).toEqual(saying("under first"));
  await api.setRootAgent({ body: { slug: "second" } });
  expect((await publish(null)).warnings).toEqual(saying("at the root"));
});
