import { describe, expect, test } from "vitest";
import { createWire } from "@/server/wire/wire";
import { eventually, freePort, startBerth } from "@/test/support/berth";
import { answerOf, caller, collect, officialClient, userMessage } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import { accessTokenOf, statusWith } from "@/test/support/probes";
import { openSocket } from "@/test/support/protocol/socket";
import { startReceiver } from "@/test/support/receiver";

const berth = await startBerth({ BERTH_GRPC_PORT: await freePort(), BERTH_MAX_REQUEST_BYTES: 500_000 });
const { db } = berth.services;
const owner = await signUp(berth.url);
const echo = await owner.createAgent();

const inspect = ({ id }, minutes) => owner.api.setInspector({ params: { id }, body: { minutes } });

async function inspected(agent = echo) {
  const issued = await owner.issueKey(agent.id);
  await inspect(issued, 10);
  return issued;
}

async function listed({ id }, kind?) {
  const { items } = await owner.api.listExchanges({ params: { id }, query: { kind } });
  return items.map(({ record }) => record).reverse();
}

/** The key's records, oldest first, once this many have ended. */
const recordsOf = (issued, count, kind?) =>
  eventually(async () => {
    const records = await listed(issued, kind);
    expect(records.filter(({ durationMs }) => durationMs !== null)).toHaveLength(count);
    return records;
  });

const textsOf = ({ frames }, direction) =>
  frames.filter((each) => each.direction === direction).map(({ text }) => text);

describe("over HTTP", () => {
  test("the exact request and reply are recorded, beside the Card that the caller got", async () => {
    const issued = await inspected();
    const card = await (await fetch(issued.cardUrl)).text();
    const params = { message: userMessage("你好 \0 \ud800") };
    const reply = await (await caller(issued).post("SendMessage", params)).text();

    const [cardRecord, call] = await recordsOf(issued, 2);
    expect(cardRecord).toMatchObject({
      kind: "card",
      status: 200,
      frames: [{ direction: "out", text: card }],
    });
    expect(call).toMatchObject({
      kind: "call",
      method: "POST",
      url: `${berth.url}/api/a2a/rpc`,
      status: 200,
      requestHeaders: { "a2a-version": "1.0", authorization: "Bearer berth_key_***" },
      responseHeaders: { "content-type": "application/json" },
      hints: [],
      curl: expect.stringContaining("$BERTH_KEY"),
    });
    expect(JSON.parse(textsOf(call, "in")[0]).params).toEqual(params);
    expect(textsOf(call, "out")).toEqual([reply]);
  });

  test("no credential reaches the database", async () => {
    const issued = await inspected();
    await fetch(`${issued.cardUrl}.well-known/agent-card.json`);
    const basic = btoa(`${issued.id}:${issued.key}`);
    const form = { method: "POST", body: new URLSearchParams({ grant_type: "client_credentials" }) };
    const granted = await fetch(`${berth.url}/api/a2a/oauth/token`, {
      ...form,
      headers: { authorization: `Basic ${basic}` },
    });
    const token = (await granted.json()).access_token;
    const authentication = { scheme: "Bearer", credentials: "hook-password" };
    const webhook = { url: (await startReceiver()).url, token: "hook-token", authentication };
    const params = { message: userMessage("Hello"), configuration: { taskPushNotificationConfig: webhook } };
    await caller({ ...issued, key: token }).call("SendMessage", params, { cookie: "session=crumbs" });

    expect((await recordsOf(issued, 3)).map(({ kind }) => kind)).toEqual(["card", "token", "call"]);
    const stored = JSON.stringify(await db.wireExchange.findMany());
    const cardToken = issued.cardUrl.split("/").at(-2);
    for (const secret of [
      issued.key,
      cardToken,
      basic,
      token.split(".")[2],
      "hook-password",
      "hook-token",
      "crumbs",
    ])
      expect(stored).not.toContain(secret);
  });

  test("a stream is recorded event by event, and shows while it is open", async () => {
    const issued = await inspected(
      await owner.createAgent({ runtime: { kind: "module", name: "contract-review" } }),
    );
    const client = caller(issued);
    const task = await client.send("Hello");
    const [finished, dropped] = [client.subscribe(task.id), client.subscribe(task.id)];
    await finished.next();
    await dropped.next();
    await eventually(async () =>
      expect((await listed(issued))[1]).toMatchObject({
        durationMs: null,
        frames: [{}, { direction: "out" }],
      }),
    );
    await dropped.return();
    await recordsOf(issued, 2);

    await client.cancel(task.id);
    await collect(finished);
    expect(textsOf((await recordsOf(issued, 4))[1], "out")).toEqual([
      expect.stringContaining("TASK_STATE_INPUT_REQUIRED"),
      expect.stringMatching(/^id: \d+\ndata: .*TASK_STATE_CANCELED.*$/),
    ]);
  });

  test("refused requests are recorded with their bodies and a hint, those of a revoked key too", async () => {
    const issued = await inspected();
    const token = await accessTokenOf(berth.url, issued);
    await caller(issued).rpc("SendMessage", {}, { "a2a-version": undefined });
    await statusWith(berth.url, undefined, { "x-api-key": issued.key });
    await owner.api.revokeKey({ params: { id: issued.id } });
    await statusWith(berth.url, issued.key);
    await statusWith(berth.url, token);

    const records = await recordsOf(issued, 4, "call");
    expect(records.map(({ status, hints }) => [status, ...hints])).toEqual([
      [200, expect.stringContaining("send `A2A-Version: 1.0`")],
      [401, expect.stringContaining("Authorization: Bearer KEY")],
      [401, expect.stringContaining("revoked")],
      [401, expect.stringContaining("revoked")],
    ]);
    expect(records[2].frames[0]).toMatchObject({
      text: expect.stringContaining("ListTasks"),
      truncated: false,
    });
  });

  test("a large request works as ever and is cut in the record, and the size limit still holds", async () => {
    const issued = await inspected();
    const text = "é".repeat(150_000);
    expect(answerOf(await caller(issued).send(text))).toBe(text);
    expect((await caller(issued).post("SendMessage", { message: userMessage(text + text) })).status).toBe(
      413,
    );

    const [large, refused] = await recordsOf(issued, 2);
    expect(large).toMatchObject({ curl: null, frames: [{ truncated: true }, { truncated: true }] });
    expect(JSON.stringify(large).length).toBeLessThan(80_000);
    expect(refused).toMatchObject({ status: 413, curl: null });
  });
});

test("over WebSocket each call is a record, and so is a refused handshake", async () => {
  const issued = await inspected();
  const socket = await openSocket(issued, {}, berth.url);
  const [reply] = await collect(socket.frames("SendMessage", { message: userMessage("Hello") }));
  await collect(socket.frames("sendMessage", {}));
  await owner.api.revokeKey({ params: { id: issued.id } });
  await expect(openSocket(issued, {}, berth.url)).rejects.toMatchObject({ status: 401 });

  const [sent, misspelled, refused] = await recordsOf(issued, 3);
  expect(sent).toMatchObject({ binding: "websocket", method: "SendMessage", curl: null });
  expect(textsOf(sent, "out").map((text) => JSON.parse(text))).toEqual([reply]);
  expect(misspelled.hints).toEqual([expect.stringContaining("spelled SendMessage")]);
  expect(refused).toMatchObject({ status: 401, requestHeaders: { authorization: "Bearer berth_key_***" } });
});

test("over gRPC the messages are recorded as JSON, with the call's status", async () => {
  const issued = await inspected();
  const client = await officialClient(issued, "GRPC");
  await client.listTasks({ tenant: "", contextId: "over-grpc", status: 0, pageToken: "" });
  await owner.api.revokeKey({ params: { id: issued.id } });
  await expect(client.getTask({ tenant: "", id: "any" })).rejects.toThrow();

  const [listing, refused] = await recordsOf(issued, 2, "call");
  expect(listing).toMatchObject({
    binding: "grpc",
    status: 0,
    requestHeaders: { authorization: "Bearer berth_key_***" },
  });
  expect(JSON.parse(textsOf(listing, "in")[0])).toEqual({ contextId: "over-grpc" });
  expect(refused).toMatchObject({ status: 16, hints: [expect.stringContaining("revoked")] });
});

test("nothing is recorded before it is switched on, after it is off, or once its time is up", async () => {
  const issued = await owner.issueKey(echo.id);
  const call = (label) => caller(issued).rpc("GetTask", { id: label });
  await call("before");
  await inspect(issued, 1);
  await call("first");
  await recordsOf(issued, 1);
  await inspect(issued, 0);
  await call("off");
  await db.key.update({ where: { id: issued.id }, data: { inspectUntil: new Date(Date.now() - 1) } });
  berth.services.auth.forget();
  await call("late");
  await inspect(issued, 1);
  await call("second");
  const records = await recordsOf(issued, 2);
  expect(records.map((record) => JSON.parse(textsOf(record, "in")[0]).params.id)).toEqual([
    "first",
    "second",
  ]);
});

test("a key keeps its newest hundred calls and its Card, for a day", async () => {
  const issued = await inspected();
  await fetch(issued.cardUrl);
  for (let id = 0; id < 105; id++) await caller(issued).rpc("GetTask", { id: `task ${id}.` });
  const count = (where) => db.wireExchange.count({ where: { keyId: issued.id, ...where } });
  await eventually(async () => {
    const holding = (id) => count({ record: { contains: `task ${id}.` } });
    expect([await holding(4), await holding(104), await count({ kind: "call" })]).toEqual([0, 1, 100]);
  });
  expect(await count({ kind: "card" })).toBe(1);

  const createdAt = new Date(Date.now() - 25 * 3600_000);
  await db.wireExchange.updateMany({ where: { keyId: issued.id, kind: "call" }, data: { createdAt } });
  await createWire(berth.services).close();
  expect(await count()).toBe(1);
});
