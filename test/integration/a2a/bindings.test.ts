/** What is particular to each binding, as it is on the wire. */
import { randomUUID } from "node:crypto";
import { decodeStatus } from "@a2a-js/sdk/errors/grpc";
import { beforeAll, describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import {
  answerOf,
  caller,
  collect,
  readSse,
  streamedText,
  userMessage,
  type Caller,
} from "@/test/support/caller";
import { encodeRequest, rawGrpc } from "@/test/support/protocol/grpc";
import {
  createGate,
  protocolSettings,
  readUntil,
  scriptedAgent,
  stateOf,
  type Scripted,
} from "@/test/support/protocol/scripted";
import { openSocket } from "@/test/support/protocol/socket";

let berth: Awaited<ReturnType<typeof startBerth>>;
let scripted: Scripted;
let access;
let agent: Caller;

beforeAll(async () => {
  berth = await startBerth(await protocolSettings());
  scripted = await scriptedAgent(berth.url);
  access = await scripted.newKey();
  agent = caller(access);
});

const errorInfo = (reason: string) => ({
  "@type": "type.googleapis.com/google.rpc.ErrorInfo",
  reason,
  domain: "a2a-protocol.org",
});
const badRequest = (field: string) => ({
  "@type": "type.googleapis.com/google.rpc.BadRequest",
  fieldViolations: [{ field }],
});

describe("JSON-RPC", () => {
  const postRaw = async (body, headers?) =>
    (await agent.request("/rpc/", { method: "POST", body, headers })).json();

  test.each([
    ["broken JSON", '{"jsonrpc":', -32700, null],
    ["an empty body", "", -32700, null],
    ["bytes that are not UTF-8", Buffer.from('"\xff"', "latin1"), -32700, null],
    ["a batch", '[{"jsonrpc":"2.0","id":1,"method":"ListTasks"}]', -32600, null],
    ["another jsonrpc", '{"jsonrpc":"1.0","id":"a","method":"ListTasks"}', -32600, "a"],
    ["an object as its id", '{"jsonrpc":"2.0","id":{},"method":"ListTasks"}', -32600, null],
    ["no method", '{"jsonrpc":"2.0","id":2}', -32600, 2],
    ["an unknown method", '{"jsonrpc":"2.0","id":3,"method":"constructor"}', -32601, 3],
    ["a list as its params", '{"jsonrpc":"2.0","id":4,"method":"GetTask","params":[]}', -32602, 4],
  ])("a request with %s gets its own error", async (_, body, code, id) => {
    expect(await postRaw(body)).toMatchObject({ jsonrpc: "2.0", id, error: { code } });
  });

  test.each([
    ["message.messageId", { messageId: undefined }],
    ["message.messageId", { messageId: "x".repeat(257) }],
    ["message.contextId", { contextId: "x".repeat(257) }],
    ["message.role", { role: undefined }],
    ["message.role", { role: "ROLE_AGENT" }],
    ["message.parts", { parts: undefined }],
    ["message.parts[0]", { parts: [{}] }],
    ["message.parts[0]", { parts: [{ text: "both", url: "http://127.0.0.1/" }] }],
    ["message.parts[1].text", { parts: [{ text: "" }, { text: {} }] }],
    ["message.parts[0].raw", { parts: [{ raw: "not base64!" }] }],
    ["message.parts[0].url", { parts: [{ url: "notes.txt" }] }],
    ["message.metadata", { metadata: [] }],
  ])("a message with a bad %s is refused by that name, and nothing is stored", async (field, extra) => {
    const before = await agent.call("ListTasks");
    const { error } = await agent.rpc("SendMessage", { message: userMessage("Hi", extra) });
    expect(error).toMatchObject({ code: -32602, data: [errorInfo("INVALID_PARAMS"), badRequest(field)] });
    expect(error.message).toContain(`${field}:`);
    expect(await agent.call("ListTasks")).toEqual(before);
  });

  test("a BOM, snake_case, nulls, enum numbers, unknown fields and any base64 read as the clean message does", async () => {
    const clean = userMessage("", { parts: [{ raw: "+/8=", mediaType: "application/octet-stream" }] });
    const parts = [
      { raw: "-_\r\n8", media_type: "application/octet-stream", text: null, data: null, filename: "" },
    ];
    const message = {
      message_id: clean.messageId,
      role: 1,
      task_id: "",
      contextId: null,
      parts,
      novelty: true,
    };
    const { result } = await postRaw(
      `\ufeff${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: { message } })}`,
    );
    expect(await agent.call("SendMessage", { message: clean })).toEqual(result);
  });

  test.each([
    [undefined, "tasks/get", -32001],
    ["", "tasks/get", -32001],
    ["0.3.0", "tasks/get", -32001],
    ["1.0.1", "GetTask", -32001],
    ["9.9", "GetTask", -32009],
    [undefined, "GetTask", -32601],
    ["1.0", "tasks/get", -32601],
    ["0.3", "tasks/send", -32601],
  ])("with A2A-Version %j, %s on a missing task gives %i", async (version, method, code) => {
    const { error } = await agent.rpc(method, { id: "missing" }, { "a2a-version": version });
    expect(error.code).toBe(code);
    if (code !== -32001) expect(error.message).toContain("A2A-Version");
  });

  test("a stranger gets 401 and a challenge, another verb 405, and another media type 415", async () => {
    const stranger = await agent.post("ListTasks", {}, { authorization: undefined });
    expect([stranger.status, stranger.headers.get("www-authenticate")]).toEqual([
      401,
      'Bearer realm="berth"',
    ]);
    const got = await agent.request("/rpc");
    expect([got.status, got.headers.get("allow")]).toEqual([405, "POST"]);
    expect((await agent.post("ListTasks", {}, { "content-type": "text/plain" })).status).toBe(415);
  });

  test("each event has a rising id and is one line to any line reader, and proxies are told not to buffer", async () => {
    const response = await agent.post("SendStreamingMessage", {
      message: userMessage("a\u2028b\u2029c\u0085d\r\ne\ud800"),
    });
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "x-accel-buffering": "no",
      "cache-control": "no-store, no-transform",
    });
    const body = await response.text();
    expect(body).toMatch(/^(id: \d+\ndata: [ -~]+\n\n)+$/);
    const ids = [...body.matchAll(/^id: (\d+)/gm)].map(([, id]) => Number(id));
    expect(ids).toEqual([...new Set(ids)].sort((a, b) => a - b));
  });

  test("a stream resumed from any of its events adds up to the same answer", async () => {
    const events = await collect(agent.sendStreaming("/flood 2"));
    const { id } = events[0].task;
    for (const [index, event] of events.entries()) {
      const resumed = await collect(agent.subscribe(id, event.id));
      expect(resumed.slice(1)).toEqual(events.slice(index + 1));
      expect(streamedText(resumed) === streamedText(events)).toBe(true);
    }
    for (const wrong of ["abc", "-1", "9999"])
      await expect(collect(agent.subscribe(id, wrong))).rejects.toThrow("Last-Event-ID");
  });

  test("a send that is streamed again with Last-Event-ID goes on where it broke off", async () => {
    const params = { message: userMessage("Hello") };
    const events = await collect(agent.stream("SendStreamingMessage", params));
    const again = await collect(
      agent.stream("SendStreamingMessage", params, { "last-event-id": events[0].id }),
    );
    expect(again).toEqual(events);
  });

  test("a send's stream stays open while the task awaits its owner's approval", async () => {
    const events = agent.sendStreaming("/approve");
    const [{ task }] = await readUntil(events, (event) => stateOf(event) === "AUTH_REQUIRED");
    await scripted.owner.api.decideApproval({
      params: { id: task.id },
      body: { callId: "call-1", approved: true },
    });
    expect(streamedText(await collect(events))).toBe("Approved");
  });

  test("a caller that leaves is no longer counted, and its task finishes whole", async () => {
    const gate = await createGate();
    const events = agent.sendStreaming(gate.text);
    const [{ task }] = await readUntil(events, (event) => event.artifactUpdate);
    expect(berth.services.waits.openStreams()).toBe(1);
    await events.return(undefined);
    await eventually(() => berth.services.waits.openStreams() === 0);
    gate.open();
    await eventually(async () =>
      expect(await agent.getTask(task.id)).toMatchObject({ status: { state: "TASK_STATE_COMPLETED" } }),
    );
    expect(answerOf(await agent.getTask(task.id))).toBe("Hello world");
  });
});

describe("HTTP+JSON", () => {
  const post = (path: string, body: unknown, headers?) =>
    agent.request(`/rest${path}`, { method: "POST", body: JSON.stringify(body), headers });

  test.each([
    [{}, "application/json"],
    [{ accept: "application/a2a+json" }, "application/a2a+json"],
    [{ accept: "application/a2a+json;q=0.5, application/json" }, "application/json"],
    [{ accept: "*/*", "content-type": "application/a2a+json" }, "application/a2a+json"],
  ])("with the headers %j, results and errors are %s", async (headers, type) => {
    const replies = [
      await post("/message:send", { message: userMessage("Hi") }, headers),
      await post("/message:send", {}, headers),
    ];
    expect(replies.map((reply) => [reply.status, reply.headers.get("content-type")])).toEqual([
      [200, type],
      [400, type],
    ]);
  });

  test("an error is a google.rpc.Status, with the specification's HTTP status", async () => {
    const { id } = await agent.send("Hi");
    const errorOf = async (pending) => {
      const response = await pending;
      return { http: response.status, ...(await response.json()).error };
    };
    expect(await errorOf(agent.request("/rest/tasks/missing"))).toMatchObject({
      http: 404,
      code: 404,
      status: "NOT_FOUND",
      details: [errorInfo("TASK_NOT_FOUND")],
    });
    expect(await errorOf(post(`/tasks/${id}:cancel`, {}))).toMatchObject({
      http: 400,
      status: "FAILED_PRECONDITION",
      details: [errorInfo("TASK_NOT_CANCELABLE")],
    });
    expect(await errorOf(agent.request("/rest/tasks?pageSize=many"))).toMatchObject({
      http: 400,
      details: [{}, badRequest("pageSize")],
    });
    expect(await errorOf(agent.request("/rest/tasks/%ff"))).toMatchObject({
      http: 400,
      details: [{}, badRequest("id")],
    });
    expect(
      await errorOf(agent.request("/rest/tasks", { headers: { "a2a-version": undefined } })),
    ).toMatchObject({ http: 400, details: [errorInfo("VERSION_NOT_SUPPORTED")] });
    expect((await errorOf(agent.request("/rest/nothing"))).http).toBe(404);
    expect((await errorOf(agent.request("/rest/message:send"))).http).toBe(405);
  });

  test("a subscription can be a GET with the version in its query and a trailing slash", async () => {
    const { id } = await agent.send("/ask");
    const response = await agent.request(`/rest/tasks/${id}:subscribe/?A2A-Version=1.0`, {
      headers: { "a2a-version": undefined },
    });
    const events = readSse(response);
    expect((await events.next()).value).toMatchObject({ id: expect.any(String), data: { task: { id } } });
    await events.return(undefined);
  });
});

describe("gRPC", () => {
  test("a refusal carries its reason and the field at fault in its status", async () => {
    const grpc = await rawGrpc(access);
    const { code, trailers } = await grpc(
      "SendMessage",
      encodeRequest("SendMessage", { message: userMessage("", { parts: [] }) }),
    );
    const { details } = decodeStatus(trailers["grpc-status-details-bin"]);
    expect([code, ...details.map(({ typeUrl, value }) => `${typeUrl} ${Buffer.from(value)}`)]).toEqual([
      3,
      expect.stringMatching(/ErrorInfo .*INVALID_PARAMS/s),
      expect.stringMatching(/BadRequest .*message\.parts/s),
    ]);
  });

  test("a stranger, a missing version and broken bytes each get their own status", async () => {
    const grpc = await rawGrpc(access);
    expect((await grpc("ListTasks", Buffer.alloc(0), { authorization: undefined })).code).toBe(16);
    expect(await grpc("ListTasks", Buffer.alloc(0), { "a2a-version": undefined })).toMatchObject({
      code: 9,
      details: expect.stringContaining("a2a-version"),
    });
    expect(await grpc("GetTask", Buffer.from([0x12, 0x7f]))).toMatchObject({
      code: 3,
      details: expect.stringContaining("protobuf"),
    });
  });

  test("a taken port stops the start with a line that names the setting", async () => {
    await expect(startBerth({ BERTH_GRPC_PORT: berth.settings.PORT })).rejects.toThrow("(BERTH_GRPC_PORT)");
  });
});

describe("service parameters", () => {
  const overHttp = (send) => async (method, params, headers) => {
    const response = await send(method, params, headers);
    await response.text();
    return Object.fromEntries(response.headers);
  };
  /** Each gives the headers of its reply. */
  const bindings = {
    "JSON-RPC": overHttp((...args) => agent.post(...args)),
    "HTTP+JSON": overHttp((method, params, headers) =>
      agent.request(`/rest/message:${method === "SendMessage" ? "send" : "stream"}`, {
        method: "POST",
        body: JSON.stringify(params),
        headers,
      }),
    ),
    gRPC: async (method, params, headers) =>
      (await (await rawGrpc(access))(method, encodeRequest(method, params), headers)).head,
    WebSocket: async (...args) =>
      (await collect((await openSocket(access)).frames(...args)))[0].headers ?? {},
  };

  describe.each(Object.entries(bindings))("over %s", (_, send) => {
    test.each(["SendMessage", "SendStreamingMessage"])(
      "a replayed %s says so, and is charged once",
      async (method) => {
        const contextId = randomUUID();
        const headers = { "idempotency-key": randomUUID() };
        const replayed = async () =>
          (await send(method, { message: userMessage("Hi", { contextId }) }, headers))["idempotent-replayed"];
        expect([await replayed(), await replayed()]).toEqual([undefined, "true"]);
        const { tasks } = await agent.call("ListTasks", { contextId });
        expect(tasks.map(({ metadata }) => metadata.berth.receipt.costMicroUsd)).toEqual([100]);
      },
    );

    test("traceparent reaches the task, and the extensions that Berth has are confirmed", async () => {
      const contextId = randomUUID();
      const traceparent = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
      const headers = { traceparent, "a2a-extensions": "urn:other, urn:berth:extension:billing:v1" };
      const reply = await send("SendMessage", { message: userMessage("Hi", { contextId }) }, headers);
      expect(reply["a2a-extensions"]).toBe("urn:berth:extension:billing:v1");
      const { tasks } = await berth.services.tasks.list({ keyId: access.id, contextId, limit: 1 });
      expect(tasks[0].traceparent).toBe(traceparent);
    });
  });

  test("an Idempotency-Key may have 256 characters", async () => {
    await agent.send("Hi", {}, { "idempotency-key": "k".repeat(256) });
    await expect(agent.send("Hi", {}, { "idempotency-key": "k".repeat(257) })).rejects.toThrow(
      "Idempotency-Key",
    );
  });
});
