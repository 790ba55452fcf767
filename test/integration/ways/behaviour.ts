/** What holds for a caller by any way in. What really happened is asked of the owner. */
import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { eventually } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { createGate, type Scripted } from "@/test/support/protocol/scripted";
import { has, type Driver, type Feature } from "./driver";

/** A client with a key of its own, and the owner's view of that key. */
export async function connect(driver: Driver, { owner }: Scripted, key) {
  const { api } = owner;
  const query = { keyId: key.id };
  const tasks = async () => (await api.listTasks({ query })).items;
  const states = async () => (await tasks()).map(({ state }) => state);
  const spent = async () => (await api.getKey({ params: { id: key.id } })).spentMicroUsd;
  const client = await driver.connect({ url: key.cardUrl.replace(/\/a2a\/cards\/.*/, ""), key, owner });
  return { client, key, api, query, tasks, states, spent };
}

const file = {
  name: "cargo.bin",
  mediaType: "application/octet-stream",
  bytes: Buffer.from([0, 255, 13, 10]),
};

type Setting = () => Scripted;

function scenesOf(driver: Driver, setting: Setting) {
  const start = async (fields = {}) => connect(driver, setting(), await setting().newKey(fields));

  /** The agent has said "Hello", which the client has heard, and says " world" once the gate opens. */
  async function halfway(options = {}) {
    const [scene, gate, pieces] = [await start(), await createGate(), [] as string[]];
    const reply = scene.client.send(gate.text, { onText: (piece) => pieces.push(piece), ...options });
    await eventually(() => expect(pieces.join("")).toBe("Hello"));
    return { ...scene, gate, pieces, reply };
  }

  /** Defines a test only where the way has the feature. */
  const given = (feature: Feature) => (has(driver, feature) ? test : () => {});
  const telling = (reason: RegExp) => ({
    ok: false,
    text: expect.stringMatching(has(driver, "reasons") ? reason : /\w/),
  });
  return { start, halfway, given, telling };
}

/** What goes over the wire, and so could be broken by whatever stands between a caller and Berth. */
export function exchanges(driver: Driver, setting: Setting) {
  const { start, halfway, given } = scenesOf(driver, setting);

  test("a message is answered and charged once, and the lists, the ledger and usage name the way", async () => {
    const { client, api, query, tasks } = await start();
    const text = 'Grüße, 港 🚢 "quoted"';
    expect(await client.send(text)).toMatchObject({ ok: true, text });

    const { via } = driver;
    expect(await tasks()).toMatchObject([{ via, state: "completed" }]);
    const rows = (await api.listLedger({ query })).items;
    expect(new Set(rows.map((row) => row.via))).toEqual(new Set([via]));
    expect((await api.getUsage({ query })).ways).toMatchObject([{ via, tasks: 1, costMicroUsd: 100 }]);
  });

  given("stream")("the first words arrive while the agent is at work, and none comes twice", async () => {
    const { gate, pieces, reply } = await halfway();
    gate.open();
    expect(await reply).toMatchObject({ ok: true, text: "Hello world" });
    expect(pieces.join("")).toBe("Hello world");
  });

  given("cancel")("a cancel cancels the task", async () => {
    const stop = new AbortController();
    const { reply, states } = await halfway({ stop: stop.signal });
    stop.abort();
    expect((await reply).ok).toBe(false);
    await eventually(async () => expect(await states()).toEqual(["canceled"]));
  });

  given("question")("the answer to a question goes on with the same task", async () => {
    const { client, states, spent } = await start();
    expect(await client.send("/ask")).toMatchObject({ ok: true, text: "Which one?" });
    expect(await states()).toEqual(["input-required"]);
    expect(await client.answer("The red one")).toMatchObject({ ok: true, text: "The red one" });
    expect([await states(), await spent()]).toEqual([["completed"], 100]);
  });

  given("file in")("a file reaches the agent byte for byte", async () => {
    const { client, key, tasks } = await start();
    const reply = await client.send("Stow it", { file });
    const { history } = await caller(key).getTask((await tasks())[0].id);
    const stored = history[0].parts.filter(({ filename }) => filename);
    expect(stored).toMatchObject([{ filename: file.name, raw: file.bytes.toString("base64") }]);
    expect(reply).toMatchObject({ ok: true, ...(has(driver, "file out") && { files: [file.bytes] }) });
  });
}

/** What is decided below the ways in, and which each has to pass on. */
export function rules(driver: Driver, setting: Setting) {
  const { start, halfway, given, telling } = scenesOf(driver, setting);

  given("retry")("a retry is free, and the same words sent anew are a new task", async () => {
    const [{ client, states, spent }, retryKey] = [await start(), randomUUID()];
    const answer = { ok: true, text: "Once" };
    const racing = [client.send("Once", { retryKey }), client.send("Once", { retryKey })];
    expect(await Promise.all(racing)).toMatchObject([answer, answer]);
    expect(await client.send("Once", { retryKey })).toMatchObject(answer);
    expect([await states(), await spent()]).toEqual([["completed"], 100]);

    expect(await client.send("Once")).toMatchObject(answer);
    expect(await spent()).toBe(200);
  });

  test("a rejection gives its reason; a fault is free, and keeps its cause from the caller", async () => {
    const { client, spent } = await start();
    const failed = await client.send("/throw");
    expect(failed).toMatchObject({ ok: false, text: expect.stringMatching(/\w/) });
    expect([failed.text.includes("secret"), await spent()]).toEqual([false, 0]);
    expect(await client.send("/reject")).toMatchObject({
      ok: false,
      text: expect.stringContaining("Not today."),
    });
  });

  test("the key's budget is never overspent", async () => {
    const { client, states, spent } = await start({ budgetMicroUsd: 150 });
    expect((await client.send("First")).ok).toBe(true);
    expect(await client.send("Second")).toMatchObject(telling(/budget/));
    expect([await states(), await spent()]).toEqual([["rejected", "completed"], 100]);
  });

  given("rate limit")("a request beyond the key's rate is refused, and makes no task", async () => {
    const { client, api, key, states } = await start();
    await api.updateKey({ params: { id: key.id }, body: { requestsPerMinute: 1 } });
    // Uses the one request up, if connecting has not.
    await caller(key).rpc("ListTasks");
    expect(await client.send("One too many")).toMatchObject(telling(/a minute/));
    expect(await states()).toEqual([]);
  });

  test("a revoked key starts nothing", async () => {
    const { client, api, key, states } = await start();
    await api.revokeKey({ params: { id: key.id } });
    expect(await client.send("Let me in")).toMatchObject({ ok: false, text: expect.stringMatching(/\w/) });
    expect(await states()).toEqual([]);
  });

  given("stream")("revoking a key ends its open stream", async () => {
    const { api, key, pieces, reply } = await halfway();
    await api.revokeKey({ params: { id: key.id } });
    expect((await reply).ok).toBe(false);
    expect(pieces.join("")).toBe("Hello");
  });

  test("a paused agent takes no task until it is resumed", async () => {
    const { client, api, key, states } = await connect(driver, setting(), await setting().keyToVariant({}));
    const params = { id: key.agentId };
    await api.pauseAgent({ params });
    expect(await client.send("Anyone?")).toMatchObject(telling(/paused/));
    expect(await states()).toEqual([]);
    await api.resumeAgent({ params });
    expect(await client.send("Anyone?")).toMatchObject({ ok: true, text: "Anyone?" });
  });

  given("task ids")("another key's task is like one that never was", async () => {
    const [{ client }, other] = [await start(), caller(await setting().newKey())];
    const task = await other.send("/ask");
    const replies = await client.reach(task.id);
    expect(new Set(replies.map(({ ok }) => ok))).toEqual(new Set([false]));
    expect(replies).toEqual(await client.reach(randomUUID()));
    expect(await other.getTask(task.id)).toEqual(task);
  });

  test("no conversation knows of another", async () => {
    const { client } = await start();
    await client.send("Remember me");
    expect(await client.send("/recall")).toMatchObject({ ok: true, text: "0 earlier" });
  });
}
