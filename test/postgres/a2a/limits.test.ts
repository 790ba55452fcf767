/** Against a real process whose heap is far too small to hold what it is sent. */
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import { eventually, spawnBerth } from "@/test/support/berth";
import { answerOf, caller, collect, readSse, streamedText, userMessage } from "@/test/support/caller";
import { drivers } from "@/test/support/protocol/drivers";
import { encodeRequest, rawGrpc } from "@/test/support/protocol/grpc";
import { protocolSettings, scriptedAgent, stateOf, type Scripted } from "@/test/support/protocol/scripted";
import { openSocket } from "@/test/support/protocol/socket";

const mebibyte = 2 ** 20;
let berth: Awaited<ReturnType<typeof spawnBerth>>;
let scripted: Scripted;

beforeAll(async () => {
  berth = await spawnBerth({
    ...(await protocolSettings()),
    NODE_OPTIONS: "--max-old-space-size=192",
    BERTH_MAX_STREAMS: 2,
    BERTH_MAX_PARTS: 3,
    BERTH_HEARTBEAT_SECONDS: 1,
  });
  scripted = await scriptedAgent(berth.url);
});

const nested = (depth: number) => JSON.parse(`${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`);
const taskCount = async (access) => (await caller(access).call("ListTasks")).totalSize;

describe.each(drivers)("over $name $version", ({ name, connect }) => {
  const send = (driver, extra) => driver.call("SendMessage", { message: userMessage("Hi", extra) });

  test("too deep a message and one with too many parts are refused by name, and nothing is stored", async () => {
    const access = await scripted.newKey();
    const parts = (count: number) => Array.from({ length: count }, () => ({ text: "x" }));
    const driver = await connect(access);
    await expect(send(driver, { metadata: nested(64) })).rejects.toThrow("BERTH_MAX_NESTING");
    await expect(send(driver, { parts: parts(4) })).rejects.toThrow("BERTH_MAX_PARTS");
    expect(await taskCount(access)).toBe(0);
    expect(answerOf((await send(driver, { parts: parts(3), metadata: nested(40) })).task)).toBe("xxx");
  });

  test.skipIf(name === "WebSocket")("too large a message is refused by name", async () => {
    const parts = [{ text: "x".repeat(20 * mebibyte) }];
    await expect(send(await connect(await scripted.newKey()), { parts })).rejects.toThrow(
      "BERTH_MAX_REQUEST_BYTES",
    );
  });

  test("a key's streams are capped, other keys' are not, and an ended one gives its place back", async () => {
    const access = await scripted.newKey();
    const driver = await connect(access);
    const { id } = await caller(access).send("/ask");
    const open = [1, 2].map(() => driver.stream("SubscribeToTask", { id }));
    await Promise.all(open.map((events) => events.next()));

    const another = (through = driver) =>
      collect(through.stream("SendStreamingMessage", { message: userMessage("Hi") }));
    await expect(another()).rejects.toThrow("BERTH_MAX_STREAMS");
    expect(await taskCount(access)).toBe(1);
    expect(streamedText(await another(await connect(await scripted.newKey())))).toBe("Hi");

    await driver.call("CancelTask", { id });
    await Promise.all(open.map(collect));
    expect(streamedText(await another())).toBe("Hi");
  });

  test("a key's rate is capped", async () => {
    const driver = await connect(await scripted.newKey({ requestsPerMinute: 3 }));
    const hammer = async () => {
      for (let sent = 0; sent < 4; sent++) await driver.call("SendMessage", { message: userMessage("Hi") });
    };
    await expect(hammer()).rejects.toThrow("3 requests a minute (requestsPerMinute)");
  });
});

test("a refusal for rate says when to come back, on every binding", async () => {
  const access = await scripted.newKey({ requestsPerMinute: 1 });
  const [socket, grpc] = [await openSocket(access, {}, berth.url), await rawGrpc(access)];
  const seconds = expect.stringMatching(/^[1-9]\d*$/);
  for (const response of [
    await caller(access).post("ListTasks"),
    await caller(access).request("/rest/tasks"),
  ]) {
    expect([response.status, response.headers.get("retry-after")]).toEqual([429, seconds]);
  }
  expect(await collect(socket.frames("ListTasks"))).toMatchObject([{ headers: { "retry-after": seconds } }]);
  expect(await grpc("ListTasks", Buffer.alloc(0))).toMatchObject({
    code: 8,
    trailers: { "retry-after": seconds },
  });
});

describe.each(["/rpc", "/rest/message:send"])("a body without end at %s", (path) => {
  async function post(headers = {}) {
    const { key } = await scripted.newKey();
    const all = { authorization: `Bearer ${key}`, "a2a-version": "1.0", ...headers };
    return httpRequest(`${berth.url}/api/a2a${path}`, { method: "POST", headers: all, agent: false }).on(
      "error",
      () => {},
    );
  }

  async function expectRefusal(request, answered) {
    const [response] = await answered;
    expect([response.statusCode, await text(response)]).toEqual([
      413,
      expect.stringContaining("BERTH_MAX_REQUEST_BYTES"),
    ]);
    request.destroy();
  }

  test("is refused on its declared length, before a byte of it is sent", async () => {
    const request = await post({ "content-length": 4096 * mebibyte });
    request.flushHeaders();
    await expectRefusal(request, once(request, "response"));
  });

  test("is refused at the limit when it declares none", async () => {
    const request = await post({ connection: "keep-alive" });
    request.write(Buffer.alloc(21 * mebibyte, " "));
    await expectRefusal(request, once(request, "response"));
  });
});

test("an oversized frame closes its socket, and the reason names the setting", async () => {
  const { socket, closed } = await openSocket(await scripted.newKey());
  socket.send(" ".repeat(21 * mebibyte));
  expect(await closed).toEqual({ code: 1009, reason: expect.stringContaining("BERTH_MAX_REQUEST_BYTES") });
});

test("a key's sockets are capped", async () => {
  const access = await scripted.newKey();
  const [first] = [await openSocket(access), await openSocket(access)];
  await expect(openSocket(access)).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining("BERTH_MAX_STREAMS"),
  });
  first.socket.close();
  await eventually(() => openSocket(access));
});

test("megabytes of brackets are refused unparsed, under the request's id", async () => {
  const params = "[".repeat(9 * mebibyte) + "]".repeat(9 * mebibyte);
  const body = `{"jsonrpc":"2.0","method":"SendMessage","params":${params},"id":7}`;
  const reply = await (
    await caller(await scripted.newKey()).request("/rpc", { method: "POST", body })
  ).json();
  expect(reply).toMatchObject({
    id: 7,
    error: { code: -32600, message: expect.stringContaining("BERTH_MAX_NESTING") },
  });
});

test("a protobuf nested beyond the stack is refused by name", async () => {
  const field = (tag: number, length: number) => {
    const bytes = [tag];
    for (; length > 127; length >>>= 7) bytes.push((length & 127) | 128);
    return [...bytes, length];
  };
  // From the inside out: lists in lists, then the data of a part of a message.
  const tags = [...Array.from({ length: 20_000 }, () => [0x0a, 0x32]).flat(), 0x22, 0x2a, 0x12];
  let length = 0;
  const heads = tags.map((tag) => {
    const head = field(tag, length);
    length += head.length;
    return head;
  });
  const reply = await (
    await rawGrpc(await scripted.newKey())
  )("SendMessage", Buffer.from(heads.reverse().flat()));
  expect(reply).toMatchObject({ code: 3, details: expect.stringContaining("BERTH_MAX_NESTING") });
});

test("a stream that is dropped gives its place back, on every binding", async () => {
  const access = await scripted.newKey();
  const agent = caller(access);
  const { id } = await agent.send("/ask");
  const held = agent.subscribe(id);
  await held.next();
  const takeLastPlace = () =>
    eventually(async () => {
      const events = agent.subscribe(id);
      await events.next();
      await events.return(undefined);
    });
  await takeLastPlace();

  await eventually(async () => {
    const { socket, stream } = await openSocket(access);
    await stream("SubscribeToTask", { id })
      .next()
      .finally(() => socket.terminate());
  });
  await takeLastPlace();

  const grpc = await rawGrpc(access);
  const untilFirstReply = (call) => call.once("data", () => call.cancel());
  await eventually(
    async () =>
      (await grpc("SubscribeToTask", encodeRequest("SubscribeToTask", { id }), {}, untilFirstReply)).code ===
      1,
  );
  await takeLastPlace();
});

test("a reader that stalls delays nobody, and gets every event once it reads again", async () => {
  const agent = caller(await scripted.newKey());
  const stalled = await agent.post("SendStreamingMessage", { message: userMessage("/flood 128") });
  await eventually(async () => stateOf((await agent.call("ListTasks")).tasks[0]) === "COMPLETED");
  const events = await collect(readSse(stalled));
  expect(streamedText(events.map(({ data }) => data.result))).toHaveLength(128 * 65_536);
});

test("a quiet stream and a quiet socket get heartbeats", async () => {
  const access = await scripted.newKey();
  const { id } = await caller(access).send("/ask");
  const pinged = once((await openSocket(access)).socket, "ping");
  let received = "";
  for await (const chunk of (await caller(access).post("SubscribeToTask", { id })).body) {
    received += Buffer.from(chunk);
    if (received.endsWith(": heartbeat\n\n")) break;
  }
  expect(received).toMatch(/^id: \d+\ndata: .*\n\n: heartbeat\n\n$/);
  await pinged;
});

test("the server has come through all of this with no error of its own", async () => {
  expect((await fetch(`${berth.url}/api/ready`)).status).toBe(200);
  expect(berth.output()).not.toContain('"level":"error"');
});
