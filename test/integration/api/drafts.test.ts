import { describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, caller } from "@/test/support/caller";
import { gate, startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";
import { startPlayer, artifact, completed, opened } from "@/test/support/remote-wire";
import { answerIn, visitor } from "@/test/support/visitor";

const berth = await startBerth({ BERTH_ALLOW_NETWORKS: "" });
const owner = await signUp(berth.url);
const { api } = owner;

/** It answers with its own name, so an answer shows which version gave it. */
const held = gate();
const model = await startModelServer(({ body, lastText }) => {
  if (lastText === "Ask") return { toolCalls: [{ name: "ask_caller", input: { question: "Which?" } }] };
  if (lastText === "Delegate") return { toolCalls: [{ name: "agent_helper", input: { message: "Hi" } }] };
  return { text: [body.model, ...(lastText === "Hold" ? [held] : [])] };
});
const addProvider = (name) =>
  api.createProvider({ body: { name, kind: "openai-compatible", baseUrl: model.baseUrl } });
const provider = await addProvider("Local");
const saying = (name, more = {}) => ({ kind: "model", providerId: provider.id, model: name, ...more });

const saveDraft = (agent, fields, by = api) => by.saveDraft({ params: agent, body: { ...agent, ...fields } });
const promote = (agent, body = {}) => api.promoteDraft({ params: agent, body });
const answer = async (key, extra?) => answerOf(await caller(key).send("Hi", extra));
const cardOf = async (url) => (await fetch(url)).json();
const warningsOf = (call) => call.then(({ warnings }) => warnings ?? []);

/** An agent that says "live", with a draft that says "draft", and a key for each. */
async function withDraft(draft = {}, live = {}) {
  const agent = await owner.createAgent({ runtime: saying("live"), ...live });
  const customer = await owner.issueKey(agent.id);
  const tester = await owner.issueKey(agent.id, { usesDraft: true });
  await saveDraft(agent, { runtime: saying("draft"), ...draft });
  return { agent, customer, tester };
}

describe("who talks to a draft", () => {
  test("the playground and a marked key do, and nobody else, until it is promoted", async () => {
    const { agent, customer, tester } = await withDraft({ name: "Secret" });
    const playground = { ...customer, key: (await api.openPlayground({ params: agent })).token };
    const { publicCardUrl } = await api.publishAgent({ params: agent, body: { slug: "drafted" } });
    const cards = async () =>
      (await Promise.all([tester.cardUrl, customer.cardUrl, publicCardUrl].map(cardOf))).map(
        ({ name, version }) => `${name} ${version}`,
      );
    const answers = () => Promise.all([playground, tester, customer].map((key) => answer(key)));

    expect(await answers()).toEqual(["draft", "draft", "live"]);
    expect(await cards()).toEqual(["Secret draft-1", "Echo 1", "Echo 1"]);
    expect((await api.getKeyCard({ params: tester })).name).toBe("Secret");
    expect(await api.getAgent({ params: agent })).toMatchObject({ name: "Echo", draftRevision: 1 });
    const { items } = await api.listTasks({ query: { agentId: agent.id } });
    expect(items.map(({ keyId, draftRevision }) => [keyId === customer.id, draftRevision]).sort()).toEqual([
      [false, 1],
      [false, 1],
      [true, null],
    ]);

    expect(await promote(agent)).toMatchObject({ name: "Secret", version: 2, draftRevision: null });
    expect(await answers()).toEqual(["draft", "draft", "draft"]);
    expect(await cards()).toEqual(["Secret 2", "Secret 2", "Secret 2"]);

    await api.rollBackAgent({ params: agent, body: { version: 1 } });
    expect(await answers()).toEqual(["live", "live", "live"]);
  });

  test("a chat link, a trigger and the OpenAI way in go where their key does", async () => {
    const { agent, customer, tester } = await withDraft();
    for (const [key, expected] of [
      [customer, "live"],
      [tester, "draft"],
    ] as const) {
      const { url } = await api.createChatLink({ params: key });
      expect(answerIn(await visitor(url).say("Hi"))).toBe(expected);

      const response = await fetch(`${berth.url}/api/openai/v1/chat/completions`, {
        method: "POST",
        headers: { authorization: `Bearer ${key.key}`, "content-type": "application/json" },
        body: JSON.stringify({ model: agent.id, messages: [{ role: "user", content: "Hi" }] }),
      });
      expect((await response.json()).choices[0].message.content).toBe(expected);

      const body = { name: expected, kind: "webhook", keyId: key.id } as const;
      const { taskId } = await api.runTrigger({ params: await api.createTrigger({ params: agent, body }) });
      await expect.poll(async () => answerOf(await caller(key).getTask(taskId))).toBe(expected);
    }
  });

  test("a delegated task runs on the live version, though its parent is a draft's", async () => {
    // With a limit, the child goes through the queue.
    const helper = await withDraft({ name: "Secret" }, { name: "Helper", maxConcurrentTurns: 1 });
    const { tester } = await withDraft({ runtime: saying("draft", { delegateAgentIds: [helper.agent.id] }) });
    const { children } = await api.getTask({ params: await caller(tester).send("Delegate") });
    const child = await api.getTask({ params: children[0] });
    expect([answerOf(child), child.draftRevision]).toEqual(["live", null]);
    expect(JSON.stringify(model.requests.at(-1).body)).not.toContain("Secret");
  });

  test("a later turn goes where its key does then", async () => {
    const { agent, customer, tester } = await withDraft();
    const ask = async (key) => ({ taskId: (await caller(key).send("Ask")).id });
    const [live, first, second] = [await ask(customer), await ask(tester), await ask(tester)];
    await saveDraft(agent, { runtime: saying("newer") });
    expect([await answer(customer, live), await answer(tester, first)]).toEqual(["live", "newer"]);
    expect(await api.getTask({ params: { id: first.taskId } })).toMatchObject({
      agentVersion: 1,
      draftRevision: 2,
    });

    await api.discardDraft({ params: agent });
    expect(await answer(tester, second)).toBe("live");
  });

  test("a key that is no longer marked has nothing of a draft remembered for it", async () => {
    const { tester } = await withDraft();
    const remembered = async () => {
      await answer(tester, { contextId: "chat" });
      return model.requests.at(-1).body.messages.filter(({ role }) => role === "assistant").length;
    };
    expect([await remembered(), await remembered()]).toEqual([0, 1]);
    await api.updateKey({ params: tester, body: { usesDraft: false } });
    expect([await remembered(), await remembered()]).toEqual([0, 1]);
  });

  test("marking a key says who else is behind it", async () => {
    const { customer } = await withDraft();
    await api.createChatLink({ params: customer });
    const warnings = await warningsOf(api.updateKey({ params: customer, body: { usesDraft: true } }));
    expect(warnings).toEqual([expect.stringContaining("the visitors of its chat link")]);
  });
});

describe("a draft beside the live version", () => {
  test("holds up no caller with its limit, and its running turn outlasts it", async () => {
    const { agent, customer, tester } = await withDraft({ maxConcurrentTurns: 1, retentionDays: 0.001 });
    const before = model.requests.length;
    const tasks = [await caller(tester).start("Hold"), await caller(tester).start("Hold")];
    await eventually(() => model.requests.length === before + 2);
    expect(await answer(customer)).toBe("live");
    expect(await berth.services.db.agent.findUnique({ where: { id: agent.id } })).toMatchObject({
      retentionDays: null,
    });

    await api.discardDraft({ params: agent });
    held.open();
    for (const { id } of tasks) {
      await expect
        .poll(async () => (await caller(tester).getTask(id)).status.state)
        .toBe("TASK_STATE_COMPLETED");
      expect(answerOf(await caller(tester).getTask(id))).toBe("draft");
    }
  });

  test("may be of another kind, and waits for its connector while callers are served", async () => {
    const { agent, customer, tester } = await withDraft(
      { runtime: { kind: "connected" } },
      { maxConcurrentTurns: 1 },
    );
    const { id } = await caller(tester).start("Hi");
    expect(await answer(customer)).toBe("live");
    expect((await api.getTask({ params: { id } })).waiting).toEqual({ reason: "connector", turns: 0 });

    await saveDraft(agent, { runtime: { kind: "module", name: "echo" } });
    await expect.poll(async () => answerOf(await caller(tester).getTask(id))).toBe("Hi");
  });

  test("uses up no version number, and is audited", async () => {
    const { agent } = await withDraft();
    await saveDraft(agent, { runtime: saying("draft") });
    await api.discardDraft({ params: agent });
    await api.discardDraft({ params: agent });
    expect((await refusal(api.getDraft({ params: agent }))).status).toBe(404);
    expect((await refusal(promote(agent))).message).toContain("has no draft");
    await saveDraft(agent, { description: "New" });
    await promote(agent);

    expect((await api.listAgentVersions({ params: agent })).items.map(({ number }) => number)).toEqual([
      2, 1,
    ]);
    const { items } = await api.listAudit({ query: { targetId: agent.id, limit: 4 } });
    expect(items.map(({ summary }) => summary.replace(`${owner.email} `, "")).reverse()).toEqual([
      "saved draft 1 of the agent “Echo”: model from “live” to “draft”.",
      "discarded draft 1 of the agent “Echo”.",
      "saved draft 2 of the agent “Echo”: description from “Says it back.” to “New”.",
      "promoted draft 2 of the agent “Echo” to version 2: description from “Says it back.” to “New”.",
    ]);
  });

  test("keeps what it names from being deleted unawares", async () => {
    const [own, helper] = [await addProvider("Own"), await owner.createAgent()];
    const { agent } = await withDraft({
      runtime: saying("m", { providerId: own.id, delegateAgentIds: [helper.id] }),
    });
    expect((await refusal(api.deleteProvider({ params: own }))).message).toContain("Echo (draft)");
    expect((await api.previewAgentDeletion({ params: helper })).calledBy).toEqual([
      { id: agent.id, name: "Echo (draft)" },
    ]);
    await api.deleteAgent({ params: helper });
    expect(await promote(agent)).toMatchObject({
      runtime: { delegateAgentIds: [] },
      warnings: [expect.stringContaining("no longer delegates")],
    });
  });

  test("is checked as a save is, and warned of when it is promoted", async () => {
    const { agent, customer } = await withDraft();
    await caller(customer).send("Ask");
    expect((await refusal(saveDraft(agent, { runtime: { kind: "module", name: "nope" } }))).fields).toEqual([
      "runtime.name",
    ]);
    expect(await warningsOf(saveDraft(agent, { runtime: { kind: "module", name: "echo" } }))).toEqual([]);
    const asked = await refusal(api.promoteDraft({ params: agent, body: {}, onWarning: "refuse" }));
    expect(asked.message).toContain("1 task waits");
    expect(await api.getAgent({ params: agent })).toMatchObject({ version: 1, draftRevision: 2 });
  });
});

describe("two people at once", () => {
  test("of two saves from one revision, one is refused", async () => {
    const { agent } = await withDraft();
    const saves = await Promise.allSettled(
      ["A", "B"].map((name) => saveDraft(agent, { name, baseRevision: 1 })),
    );
    expect(saves.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);

    for (const stale of [
      () => saveDraft(agent, { baseRevision: 0 }),
      () => promote(agent, { baseRevision: 1 }),
      () => api.discardDraft({ params: agent, query: { baseRevision: 1 } }),
    ])
      expect(await refusal(stale())).toMatchObject({
        status: 409,
        message: expect.stringContaining("saved draft 2"),
      });
  });

  test("a live save leaves the draft, and both it and the promotion warn", async () => {
    const { agent, customer, tester } = await withDraft();
    const saved = api.updateAgent({ params: agent, body: { ...agent, runtime: saying("fixed") } });
    expect(await warningsOf(saved)).toEqual([expect.stringContaining("does not get this change")]);
    expect([await answer(customer), await answer(tester)]).toEqual(["fixed", "draft"]);

    expect((await refusal(promote(agent, { baseVersion: 1 }))).status).toBe(409);
    expect(await warningsOf(promote(agent))).toEqual([expect.stringContaining("begun from version 1")]);
  });
});

describe("a remote agent's draft", async () => {
  const remote = await startPlayer([opened, artifact("Done"), completed()]);
  const at = (token?) => ({
    kind: "remote",
    url: remote.url,
    ...(token && { auth: { type: "bearer", token } }),
  });
  async function tokenSentFor(key) {
    expect(await answer(key)).toBe("Done");
    return remote.requests.at(-1).headers.authorization.replace("Bearer ", "");
  }

  test("keeps its credentials to itself until it is promoted", async () => {
    const { agent, customer, tester } = await withDraft({ runtime: at("new") }, { runtime: at("old") });
    expect([await tokenSentFor(customer), await tokenSentFor(tester)]).toEqual(["old", "new"]);
    await api.discardDraft({ params: agent });
    await saveDraft(agent, { runtime: at() });
    expect(await tokenSentFor(tester)).toBe("old");

    await saveDraft(agent, { runtime: at("newer") });
    await saveDraft(agent, { name: "Renamed", runtime: at() });
    await promote(agent);
    expect(await tokenSentFor(customer)).toBe("newer");
  });

  test("with none of its own, does not bring back credentials that were rotated since", async () => {
    const { agent, customer } = await withDraft({ name: "Renamed", runtime: at() }, { runtime: at("old") });
    await api.updateAgent({ params: agent, body: { ...agent, runtime: at("rotated") } });
    await promote(agent);
    expect(await tokenSentFor(customer)).toBe("rotated");
  });

  test("gains no trust from the admin who promotes it, or rolls back to it", async () => {
    const { agent, customer } = await withDraft();
    await saveDraft(agent, { runtime: at() }, (await owner.invite("member")).api);
    expect(await warningsOf(promote(agent))).toEqual([expect.stringContaining("not a public address")]);
    for (const version of [1, 2]) await api.rollBackAgent({ params: agent, body: { version } });
    expect((await caller(customer).send("Hi")).status.state).toBe("TASK_STATE_FAILED");
  });
});
