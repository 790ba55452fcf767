/** Whatever a codec is fed, the result is a clean round trip or a clear error. */
import { randomUUID } from "node:crypto";
import { Task } from "@a2a-js/sdk";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { caller, collect, userMessage, type Caller } from "@/test/support/caller";
import { encodeRequest, rawGrpc } from "@/test/support/protocol/grpc";
import { protocolSettings, scriptedAgent } from "@/test/support/protocol/scripted";
import { openSocket } from "@/test/support/protocol/socket";

let agent: Caller;
let socket: Awaited<ReturnType<typeof openSocket>>;
let grpc: Awaited<ReturnType<typeof rawGrpc>>;

beforeAll(async () => {
  const scripted = await scriptedAgent((await startBerth(await protocolSettings())).url);
  const access = await scripted.keyToVariant(
    { runtime: { kind: "module", name: "echo" } },
    { requestsPerMinute: null },
  );
  [agent, socket, grpc] = [caller(access), await openSocket(access), await rawGrpc(access)];
});

const check = (property, numRuns: number) => fc.assert(property, { seed: 20_260_101, numRuns });
const unversioned = { "a2a-version": undefined };
const overRest = async (path: string, body: unknown, headers?) =>
  (await agent.request(`/rest${path}`, { method: "POST", body: JSON.stringify(body), headers })).json();

const awkward = ["\u0000", "\u2028", "\u0085", "\r\n", "\\", '"', "'", "\ufeff", "😀", "[", "_a", "%00"];

/** Strings, and JSON objects made of them. Protobuf cannot carry a lone surrogate. */
function contentOf(extras: string[]) {
  const unit = fc.oneof(
    fc.constantFrom(...awkward, ...extras),
    fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
  );
  const text = fc.oneof(
    fc.string({ unit, minLength: 1, maxLength: 8 }),
    fc.constantFrom("constructor", ...extras),
  );
  const objectOf = (value) => fc.array(fc.tuple(text, value), { maxLength: 3 }).map(Object.fromEntries);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.constantFrom("", null, true, 0, -1.5e300),
      fc.array(tie("value"), { maxLength: 3 }),
      objectOf(tie("value")),
    ),
  }));
  return { text, value, struct: objectOf(value) };
}

const anyJson = contentOf(["\ud800", "\udfff", "__proto__"]);
const bytes = fc.uint8Array({ minLength: 1 }).map((each) => Buffer.from(each).toString("base64"));
const link = fc.webPath().map((path) => `http://127.0.0.1${path}`);
const binary = fc.constant("application/octet-stream");
const is = fc.constant;

const currentPart = ({ text, value, struct }) =>
  fc.oneof(
    fc.record({ text, metadata: struct }, { requiredKeys: ["text"] }),
    fc.record({ data: value }),
    fc.record({ raw: bytes, filename: text, mediaType: binary }),
    fc.record({ url: link }),
  );

const olderPart = fc.oneof(
  fc.record({ kind: is("text"), text: anyJson.text, metadata: anyJson.struct }),
  fc.record({ kind: is("data"), data: anyJson.struct }),
  fc.record({
    kind: is("file"),
    file: fc.oneof(fc.record({ bytes, name: anyJson.text, mimeType: binary }), fc.record({ uri: link })),
  }),
);

const protobufPart = fc.oneof(
  fc.record({ text: anyJson.text }),
  fc.record({ data: fc.record({ data: anyJson.struct }) }),
  fc.record({
    file: fc.oneof(fc.record({ fileWithBytes: bytes, mimeType: binary }), fc.record({ fileWithUri: link })),
  }),
);

/** Each sends parts, metadata and an id of the caller's, and gives them as the reply has them. */
const codecs = {
  "JSON-RPC 1.0": [currentPart(anyJson), (message) => agent.call("SendMessage", { message })],
  "HTTP+JSON 1.0": [currentPart(anyJson), (message) => overRest("/message:send", { message })],
  WebSocket: [currentPart(anyJson), (message) => socket.call("SendMessage", { message })],
  "JSON-RPC 0.3": [
    olderPart,
    async (message) => ({
      task: await agent.call("message/send", { message: { ...message, role: "user" } }, unversioned),
    }),
  ],
  "HTTP+JSON 0.3": [
    protobufPart,
    ({ parts, ...message }) =>
      overRest("/v1/message:send", { message: { ...message, content: parts } }, unversioned),
  ],
  "the first generation": [
    olderPart.map((part) => ({ ...part, type: part.kind })),
    async ({ contextId, messageId, ...message }) => {
      const sent = { id: contextId + messageId, sessionId: contextId, message: { ...message, role: "user" } };
      const task = await agent.call("tasks/send", sent, unversioned);
      expect(task.id).toBe(sent.id);
      return { task: { ...task, contextId: task.sessionId } };
    },
  ],
} as const;

/** Compared as sorted JSON text, since matchers are not to be trusted with a key named __proto__. */
const exactly = (value: unknown) =>
  JSON.stringify(value, (_, each) =>
    each && typeof each === "object" && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each,
  );

const messages = (part, { text, struct }) =>
  fc.record({ contextId: text, metadata: struct, parts: fc.array(part, { minLength: 1, maxLength: 4 }) });

const echoedIn = (task) => ({
  contextId: task.contextId,
  metadata: task.history[0].metadata,
  parts: task.artifacts[0].parts,
});

describe("a valid message comes back unchanged", () => {
  test.each(Object.entries(codecs))("over %s", (_, [part, send]) =>
    check(
      fc.asyncProperty(messages(part, anyJson), async (sent) => {
        expect(exactly(echoedIn((await send(userMessage("", sent))).task))).toBe(exactly(sent));
      }),
      25,
    ),
  );

  // The SDK's client loses a key named __proto__, so it is given another of that length, changed in the bytes.
  test("over gRPC", () => {
    const content = contentOf(["__PROTO__"]);
    const swap = (buffer: Buffer, from, to) =>
      Buffer.from(buffer.toString("latin1").replaceAll(from, to), "latin1");
    const part = currentPart(content).filter(({ data }) => data !== null);
    return check(
      fc.asyncProperty(messages(part, content), async (sent) => {
        const request = swap(
          encodeRequest("SendMessage", { message: userMessage("", sent) }),
          "__PROTO__",
          "__proto__",
        );
        const [reply] = (await grpc("SendMessage", request)).replies;
        const task = A2AService.sendMessage.responseDeserialize(swap(reply, "__proto__", "__PROTO__")).payload
          .value;
        expect(exactly(echoedIn(Task.toJSON(task)))).toBe(exactly(sent));
        expect(exactly(echoedIn(await agent.getTask(task.id)))).toBe(
          exactly(JSON.parse(JSON.stringify(sent).replaceAll("__PROTO__", "__proto__"))),
        );
      }),
      25,
    );
  });

  test("from JSON-RPC to gRPC, when its data is null", async () => {
    const { id } = await agent.send("", { parts: [{ data: null }] });
    const [reply] = (await grpc("GetTask", encodeRequest("GetTask", { id }))).replies;
    expect(A2AService.getTask.responseDeserialize(reply).artifacts[0].parts[0].content).toEqual({
      $case: "data",
      value: null,
    });
  });
});

describe("a damaged request gets an answer or a clear error", () => {
  /** Names every field of every method, in every dialect. Its webhooks have no URL that could be called. */
  function everything(id: string, role: string) {
    const parts = [
      { kind: "text", text: "Hi" },
      { kind: "data", data: { data: {} } },
    ];
    const webhook = {
      id: "hook",
      url: "none",
      token: "t",
      authentication: { scheme: "Bearer", schemes: ["Bearer"] },
    };
    return {
      ...{
        id,
        taskId: id,
        sessionId: "s",
        contextId: "c",
        historyLength: 1,
        pageSize: 1,
        includeArtifacts: true,
      },
      ...{ status: "TASK_STATE_COMPLETED", statusTimestampAfter: "2020-01-01T00:00:00Z", pageToken: "" },
      ...{ url: "none", pushNotificationConfig: webhook, pushNotificationConfigId: "hook" },
      message: userMessage("", {
        role,
        parts,
        content: parts,
        taskId: "",
        referenceTaskIds: [id],
        metadata: { berth: { maxCostMicroUsd: 1 } },
      }),
      configuration: { acceptedOutputModes: ["text/plain"], historyLength: 1, blocking: true },
    };
  }

  const pathsIn = (value): string[][] =>
    value && typeof value === "object"
      ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((rest) => [key, ...rest])])
      : [];

  const damage = fc.array(
    fc.tuple(fc.constantFrom(...pathsIn(everything("", ""))), fc.option(anyJson.value, { nil: undefined })),
    { minLength: 1, maxLength: 8 },
  );

  function damaged(params: object, blows) {
    const copy = JSON.parse(JSON.stringify(params));
    for (const [path, value] of blows) {
      const holder = path.slice(0, -1).reduce((at, key) => at?.[key], copy);
      if (holder && typeof holder === "object") holder[path.at(-1)] = structuredClone(value);
    }
    return copy;
  }

  const words = (text: string) => text.trim().split(/\s+/);
  const current =
    words(`SendMessage SendStreamingMessage GetTask ListTasks CancelTask SubscribeToTask CreateTaskPushNotificationConfig
    GetTaskPushNotificationConfig ListTaskPushNotificationConfigs DeleteTaskPushNotificationConfig`);
  const older =
    words(`message/send message/stream tasks/get tasks/cancel tasks/resubscribe tasks/pushNotificationConfig/set
    tasks/pushNotificationConfig/get tasks/pushNotificationConfig/list tasks/pushNotificationConfig/delete`);
  const first = words("tasks/send tasks/sendSubscribe tasks/pushNotification/set tasks/pushNotification/get");
  const paths = words("/message:send /message:stream /tasks/ID:cancel /tasks/ID/pushNotificationConfigs");

  let id: string;
  beforeAll(async () => void ({ id } = await agent.send("Hi")));

  async function whole(pending: Promise<Response>) {
    const response = await pending;
    expect(response.status).toBeLessThan(500);
    return response.text();
  }
  const rest = (prefix: string, headers?) => (path: string, params) =>
    whole(
      agent.request(prefix + path.replace("ID", id), {
        method: "POST",
        body: JSON.stringify(params),
        headers,
      }),
    );
  const query = (path: string, params) =>
    whole(
      agent.request(
        `/rest${path.replace("ID", id)}?${new URLSearchParams(Object.entries(params).filter(([, each]) => typeof each !== "object"))}`,
      ),
    );

  test.each([
    ["JSON-RPC 1.0", current, "ROLE_USER", (method, params) => whole(agent.post(method, params))],
    [
      "WebSocket",
      current,
      "ROLE_USER",
      async (method, params) => JSON.stringify(await collect(socket.frames(method, params))),
    ],
    ["JSON-RPC 0.3", older, "user", (method, params) => whole(agent.post(method, params, unversioned))],
    [
      "the first generation",
      first,
      "user",
      (method, params) => whole(agent.post(method, params, unversioned)),
    ],
    ["HTTP+JSON 1.0", paths, "ROLE_USER", rest("/rest")],
    ["HTTP+JSON queries", ["/tasks", "/tasks/ID"], "ROLE_USER", query],
    ["HTTP+JSON 0.3", paths, "ROLE_USER", rest("/rest/v1", unversioned)],
  ])("over %s", async (_, methods, role, send) => {
    const outcomes = new Set();
    await check(
      fc.asyncProperty(fc.constantFrom(...methods), damage, async (method, blows) => {
        const reply = await send(
          method,
          damaged(everything(method.startsWith("tasks/send") ? randomUUID() : id, role), blows),
        );
        expect(reply).not.toContain("INTERNAL");
        outcomes.add(reply.includes("fieldViolations"));
      }),
      80,
    );
    expect(outcomes).toEqual(new Set([true, false]));
  });

  test("over gRPC", () =>
    check(
      fc.asyncProperty(
        fc.constantFrom(...current),
        fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 }),
        async (method, blows) => {
          const request = encodeRequest(method, everything(id, "ROLE_USER"));
          for (const [at, byte] of blows) request[at % request.length] = byte;
          // OK, INVALID_ARGUMENT, NOT_FOUND or FAILED_PRECONDITION
          expect([0, 3, 5, 9]).toContain((await grpc(method, request)).code);
        },
      ),
      150,
    ));
});
