import { beforeAll, describe, expect, test } from "vitest";
import { checkBooks } from "@/server/tasks/check-books";
import { startBerth } from "@/test/support/berth";
import { answerOf, caller } from "@/test/support/caller";
import { startMcpServer } from "@/test/support/mcp-server";
import { startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";

let berth, admin, member, model;

beforeAll(async () => {
  berth = await startBerth({ BERTH_ALLOW_NETWORKS: "" });
  admin = await signUp(berth.url);
  member = await admin.invite("member");
  model = await startModelServer();
});

const addProvider = (owner, fields = {}) =>
  owner.api.createProvider({
    body: { name: "Local", kind: "openai-compatible", baseUrl: model.baseUrl, ...fields },
  });
const modelRuntime = (providerId, fields = {}) => ({
  kind: "model",
  providerId,
  model: "scripted",
  ...fields,
});
const cardAt = async (url) => (await fetch(url, { headers: { "a2a-version": "1.0" } })).json();

describe("a provider", () => {
  test("on loopback works when the admin saved it, and otherwise names the setting that would allow it", async () => {
    const check = async (owner) => member.api.testProvider({ params: await addProvider(owner) });
    expect(await check(admin)).toEqual({ ok: true, models: ["scripted"] });
    expect(await check(member)).toEqual({
      ok: false,
      error: expect.stringContaining("BERTH_ALLOW_NETWORKS"),
    });
  });

  test("keeps its key and the admin's trust until its URL changes", async () => {
    const provider = await addProvider(admin, { apiKey: " sk-pasted\r\n" });
    const change = (body) => member.api.updateProvider({ params: provider, body });
    expect(await change({ name: "Renamed", baseUrl: model.baseUrl })).toMatchObject({
      hasApiKey: true,
      trusted: true,
    });
    await member.api.testProvider({ params: provider, body: { model: "scripted" } });
    expect(model.requests.at(-1).headers.authorization).toBe("Bearer sk-pasted");

    expect(await change({ baseUrl: `${model.baseUrl}/moved` })).toMatchObject({
      hasApiKey: false,
      trusted: false,
    });
    expect(await change({ baseUrl: model.baseUrl })).toMatchObject({ hasApiKey: false, trusted: false });
    expect(
      await admin.api.updateProvider({ params: provider, body: { name: "Local", baseUrl: model.baseUrl } }),
    ).toMatchObject({
      trusted: false,
    });
  });

  test("needs a URL if it is OpenAI-compatible, and a key that fits in a header", async () => {
    expect(await refusal(addProvider(admin, { baseUrl: undefined }))).toMatchObject({ fields: ["baseUrl"] });
    expect(await refusal(addProvider(admin, { apiKey: "one\r\nX-Two: 2" }))).toMatchObject({
      fields: ["apiKey"],
    });
    expect(await addProvider(admin, { kind: " Anthropic", baseUrl: undefined })).toMatchObject({
      kind: "anthropic",
    });
  });

  test("cannot be deleted while an agent's current version uses it", async () => {
    const provider = await addProvider(admin);
    const agent = await admin.createAgent({ name: "Dependant", runtime: modelRuntime(provider.id) });
    expect(await refusal(admin.api.deleteProvider({ params: provider }))).toMatchObject({
      status: 409,
      message: expect.stringContaining("Dependant"),
    });

    await admin.api.updateAgent({
      params: agent,
      body: { ...agent, runtime: { kind: "module", name: "echo" } },
    });
    await admin.api.deleteProvider({ params: provider });
    const rollback = admin.api.rollBackAgent({ params: agent, body: { version: 1 } });
    expect(await refusal(rollback)).toMatchObject({ fields: ["runtime.providerId"] });
  });
});

test("an MCP server lists its tools, shows only the names of its headers, and loses them with its URL", async () => {
  const mcp = await startMcpServer();
  const server = await admin.api.createMcpServer({
    body: { name: "Tools", url: mcp.url, headers: { " X-Token": "hush" } },
  });
  expect(server).toMatchObject({ headerNames: ["X-Token"], trusted: true });
  const { tools } = await member.api.testMcpServer({ params: server });
  expect(tools.length).toBeGreaterThan(0);

  const moved = await member.api.updateMcpServer({ params: server, body: { url: `${mcp.url}/moved` } });
  expect(moved).toMatchObject({ headerNames: [], trusted: false });
  await member.api.deleteMcpServer({ params: server });
  expect((await member.api.listMcpServers()).items).toEqual([]);
});

describe("an agent", () => {
  test("gets a version for each change, which its Card follows, and a rollback is one more", async () => {
    const agent = await admin.createAgent({ description: "First" });
    const { cardUrl } = await admin.issueKey(agent.id);
    const save = (fields) => member.api.updateAgent({ params: agent, body: { ...agent, ...fields } });
    const first = await cardAt(cardUrl);

    expect(await save({})).toMatchObject({ version: 1 });
    expect(await save({ description: "Second" })).toMatchObject({ version: 2, activeKeys: 1 });
    expect(await cardAt(cardUrl)).toMatchObject({
      description: "Second",
      version: expect.not.stringMatching(first.version),
    });
    await admin.api.rollBackAgent({ params: agent, body: { version: 1 } });

    const newest = await admin.api.listAgentVersions({ params: agent, query: { limit: 2 } });
    const oldest = await admin.api.listAgentVersions({ params: agent, query: { cursor: newest.nextCursor } });
    expect(
      [...newest.items, ...oldest.items].map((v) => [v.number, v.spec.description, v.authorEmail]),
    ).toEqual([
      [3, "First", admin.email],
      [2, "Second", member.email],
      [1, "First", admin.email],
    ]);
    expect(oldest.nextCursor).toBeNull();
  });

  test("takes one of two saves that were made from the same version", async () => {
    const agent = await admin.createAgent();
    const save = (name) => admin.api.updateAgent({ params: agent, body: { ...agent, name, baseVersion: 1 } });
    const results = await Promise.allSettled([save("Left"), save("Right")]);
    expect(results.map((result) => result.value?.version ?? result.reason.status).sort()).toEqual([2, 409]);
  });

  test("keeps any text whole", async () => {
    const fields = { name: "<img src=x> =1+1 '; --", description: "nul\u0000 lone\ud800 line\u2028" };
    expect(await admin.api.getAgent({ params: await admin.createAgent(fields) })).toMatchObject(fields);
  });

  test("that is invalid is refused by field, and leaves nothing behind", async () => {
    const foreign = await addProvider(await signUp(berth.url));
    const own = await addProvider(admin);
    const before = await admin.api.listAgents();
    for (const [field, fields] of Object.entries({
      name: { name: " " },
      "runtime.name": { runtime: { kind: "module", name: "no-such-module" } },
      "runtime.providerId": { runtime: modelRuntime(foreign.id) },
      "runtime.tools[0].serverId": {
        runtime: modelRuntime(own.id, { tools: [{ serverId: own.id, name: "add" }] }),
      },
      "runtime.delegateAgentIds[0]": { runtime: modelRuntime(own.id, { delegateAgentIds: [foreign.id] }) },
      "priceMicroUsd.perTask": { priceMicroUsd: { perTask: 0.5 } },
      "skills[1].id": {
        skills: [
          { id: "a", name: "One" },
          { id: "a", name: "Two" },
        ],
      },
    })) {
      expect(await refusal(admin.createAgent(fields))).toMatchObject({ status: 400, fields: [field] });
    }
    expect(await admin.api.listAgents()).toEqual(before);
  });

  test("has the Card that its preview showed", async () => {
    const spec = {
      name: "Reviewer",
      description: "Reads contracts.",
      runtime: { kind: "module", name: "contract-review" },
    };
    const preview = await member.api.previewCard({ body: spec });
    const { signatures, ...served } = await cardAt(
      (await admin.issueKey((await admin.createAgent(spec)).id)).cardUrl,
    );
    expect(preview).toEqual(served);
    const { items } = await member.api.listModules();
    expect(items.find(({ name }) => name === "contract-review").skills[0].id).toBe(preview.skills[0].id);
  });

  test("is public, and at the root, only while it has a slug of its own", async () => {
    const [agent, rival] = [await admin.createAgent({ name: "Front desk" }), await admin.createAgent()];
    const publish = (params, slug) => member.api.publishAgent({ params, body: { slug } });
    const rootUrl = `${berth.url}/.well-known/agent-card.json`;
    expect(await refusal(admin.api.setRootAgent({ body: { slug: "front-desk" } }))).toMatchObject({
      fields: ["slug"],
    });

    const { publicCardUrl } = await publish(agent, " Front-Desk");
    expect(await refusal(publish(rival, "front-desk"))).toMatchObject({ status: 409, fields: ["slug"] });
    await publish(rival, "rival");
    for (const slug of ["rival", "front-desk"]) await admin.api.setRootAgent({ body: { slug } });
    for (const url of [publicCardUrl, rootUrl])
      expect(await cardAt(url)).toMatchObject({ name: "Front desk" });

    expect(await publish(agent, null)).toMatchObject({ publicCardUrl: null, isRoot: false });
    expect([(await fetch(publicCardUrl)).status, (await fetch(rootUrl)).status]).toEqual([404, 401]);
  });

  test("says what its deletion would take, and leaves its ledger behind", async () => {
    const agent = await admin.createAgent({ priceMicroUsd: { perTask: 7 } });
    const key = await admin.issueKey(agent.id);
    const runtime = modelRuntime((await addProvider(admin)).id, { delegateAgentIds: [agent.id] });
    const boss = await admin.createAgent({ name: "Boss", runtime });
    const task = await caller(key).send("Hello");

    expect(await member.api.previewAgentDeletion({ params: agent })).toEqual({
      versions: 1,
      activeKeys: 1,
      tasks: 1,
      openTasks: 0,
      keptTasks: 0,
      childTasks: 0,
      calledBy: [{ id: boss.id, name: "Boss" }],
    });
    await member.api.deleteAgent({ params: agent });
    expect((await caller(key).post("GetTask", { id: task.id })).status).toBe(401);
    expect(await refusal(member.api.getTask({ params: task }))).toMatchObject({ status: 404 });
    const { items } = await member.api.listLedger({ query: { idempotencyKey: task.id } });
    expect(items).toMatchObject([{ amountMicroUsd: 7, agentName: "Echo", keyName: "Caller" }]);
    expect(await checkBooks(berth.services.db)).toEqual([]);
  });
});

test("a remote agent's token stays out of its versions, and is dropped when its URL changes", async () => {
  const upstream = await admin.issueKey((await admin.createAgent({ name: "Upstream" })).id);
  const remote = { url: upstream.cardUrl, auth: { type: "bearer", token: upstream.key } };
  const found = await admin.api.inspectRemote({ body: remote });
  expect(found).toMatchObject({ ok: true, name: "Upstream", protocolVersion: "1.0" });
  expect(await member.api.inspectRemote({ body: remote })).toMatchObject({ ok: false });

  const agent = await admin.createAgent({ runtime: { kind: "remote", ...remote }, skills: found.skills });
  const save = (fields) => member.api.updateAgent({ params: agent, body: { ...agent, ...fields } });
  expect(await save({ name: "Proxy" })).toMatchObject({ hasRemoteToken: true });
  const proxy = caller(await admin.issueKey(agent.id));
  expect(answerOf(await proxy.send("Through"))).toContain("Through");
  const stored = await berth.services.db.agent.findMany({ include: { versions: true, remoteAccess: true } });
  expect(JSON.stringify([stored, await admin.api.listAudit()])).not.toContain(upstream.key);

  const moved = await save({ runtime: { ...agent.runtime, endpoint: `${berth.url}/api/a2a/rpc` } });
  expect(moved).toMatchObject({ hasRemoteToken: false });
  const { cause } = await member.api.getTask({ params: await proxy.send("Again") });
  expect(cause).toContain("BERTH_ALLOW_NETWORKS");
});

test("the admin trusts a remote URL by giving it, not by saving or restoring a member's", async () => {
  const at = (path) => ({ runtime: { kind: "remote", url: `${berth.url}/${path}` } });
  const agent = await member.createAgent(at("members"));
  async function isTrustedAfter(change) {
    const where = { agentId: agent.id, url: (await change).runtime.url };
    return (await berth.services.db.remoteAccess.findFirst({ where })).trusted;
  }
  const save = (fields) => admin.api.updateAgent({ params: agent, body: { ...agent, ...fields } });
  const restore = (version) => admin.api.rollBackAgent({ params: agent, body: { version } });

  expect(await isTrustedAfter(save({ description: "A typo mended" }))).toBe(false);
  expect(await isTrustedAfter(save(at("admins")))).toBe(true);
  expect(await isTrustedAfter(restore(1))).toBe(false);
  expect(await isTrustedAfter(restore(3))).toBe(true);
  expect(await isTrustedAfter(restore(2))).toBe(false);
});
