/** Another key's task must be indistinguishable from one that never existed, in the bytes on the wire. */
import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { caller, userMessage, type Access } from "../caller";
import { encodeRequest, rawGrpc } from "./grpc";
import { startReceiver } from "../receiver";
import type { Scripted } from "./scripted";
import { openSocket } from "./socket";

type Attempts = Record<string, (id: string) => Promise<unknown>>;

const mapValues = (object: object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));

async function bytesOf(pending: Promise<Response>) {
  const response = await pending;
  const { date: _date, "x-request-id": _id, ...headers } = Object.fromEntries(response.headers);
  return { status: response.status, headers, body: await response.text() };
}

function requestsFor(url: string) {
  const message = (taskId) => ({ message: userMessage("Hi", { taskId }) });
  const current = {
    SendMessage: message,
    SendStreamingMessage: message,
    GetTask: (id) => ({ id }),
    CancelTask: (id) => ({ id }),
    SubscribeToTask: (id) => ({ id }),
    CreateTaskPushNotificationConfig: (taskId) => ({ taskId, url }),
    GetTaskPushNotificationConfig: (taskId) => ({ taskId, id: "hook" }),
    ListTaskPushNotificationConfigs: (taskId) => ({ taskId }),
    DeleteTaskPushNotificationConfig: (taskId) => ({ taskId, id: "hook" }),
  };
  const olderMessage = (taskId) => ({ message: userMessage("Hi", { taskId, role: "user" }) });
  const config = (id) => ({
    id,
    taskId: id,
    pushNotificationConfigId: "hook",
    pushNotificationConfig: { url },
  });
  const older = {
    "message/send": olderMessage,
    "message/stream": olderMessage,
    "tasks/get": config,
    "tasks/cancel": config,
    "tasks/resubscribe": config,
    "tasks/pushNotificationConfig/set": config,
    "tasks/pushNotificationConfig/get": config,
    "tasks/pushNotificationConfig/list": config,
    "tasks/pushNotificationConfig/delete": config,
    "tasks/pushNotification/set": config,
    "tasks/pushNotification/get": config,
  };
  const restMessage = (taskId) => ({ message: userMessage("Hi", { taskId, content: [{ text: "Hi" }] }) });
  const rest = {
    "POST /message:send": restMessage,
    "POST /message:stream": restMessage,
    "GET /tasks/ID": undefined,
    "POST /tasks/ID:cancel": undefined,
    "POST /tasks/ID:subscribe": undefined,
    "POST /tasks/ID/pushNotificationConfigs": () => ({ url, pushNotificationConfig: { url } }),
    "GET /tasks/ID/pushNotificationConfigs": undefined,
    "GET /tasks/ID/pushNotificationConfigs/hook": undefined,
    "DELETE /tasks/ID/pushNotificationConfigs/hook": undefined,
  };
  return { current, older, rest };
}

const unversioned = { "a2a-version": undefined };

const restAttempts = (access: Access, rest: object, prefix: string, headers?: object) =>
  mapValues(rest, (body, route) => (id) => {
    const [method, path] = route.replace("ID", id).split(" ");
    return bytesOf(
      caller(access).request(prefix + path, { method, headers, body: body && JSON.stringify(body(id)) }),
    );
  });

const bindings: Record<
  string,
  (access: Access, requests: ReturnType<typeof requestsFor>) => Attempts | Promise<Attempts>
> = {
  "JSON-RPC 1.0": (access, { current }) => ({
    ...mapValues(current, (params, method) => (id) => bytesOf(caller(access).post(method, params(id)))),
    replay: (id) => bytesOf(caller(access).post("SubscribeToTask", { id }, { "last-event-id": "1" })),
  }),
  "older JSON-RPC": (access, { older }) =>
    mapValues(
      older,
      (params, method) => (id) => bytesOf(caller(access).post(method, params(id), unversioned)),
    ),
  "HTTP+JSON 1.0": (access, { rest }) => restAttempts(access, rest, "/rest"),
  "HTTP+JSON 0.3": (access, { rest }) => restAttempts(access, rest, "/rest/v1", unversioned),
  async gRPC(access, { current }) {
    const call = await rawGrpc(access);
    return mapValues(current, (params, method) => (id) => call(method, encodeRequest(method, params(id))));
  },
  async WebSocket(access, { current }) {
    const { exchange } = await openSocket(access);
    return mapValues(
      current,
      (params, method) => (id) =>
        exchange(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: params(id) }), 1),
    );
  },
};

export function foreignEqualsMissing(scripted: () => Scripted) {
  describe("another key's task", () => {
    let holder: ReturnType<typeof caller>;
    let stranger: Access;
    let webhookUrl: string;
    let paused;
    let foreignIds: string[];

    beforeAll(async () => {
      holder = caller(await scripted().newKey());
      stranger = await scripted().newKey();
      webhookUrl = (await startReceiver()).url;
      paused = await holder.send("/ask");
      await holder.call("CreateTaskPushNotificationConfig", {
        taskId: paused.id,
        id: "hook",
        url: webhookUrl,
      });
      await holder.call(
        "tasks/send",
        { id: "my-own-id", message: { parts: [{ text: "/ask" }] } },
        unversioned,
      );
      foreignIds = [paused.id, (await holder.send("Done")).id, "my-own-id"];
    });

    test.each(Object.keys(bindings))(
      "gives the same bytes as a missing one, in every operation over %s",
      async (name) => {
        const attempts = await bindings[name](stranger, requestsFor(webhookUrl));
        for (const [operation, attempt] of Object.entries(attempts)) {
          const missing = await attempt(randomUUID());
          expect(JSON.stringify(missing), operation).toContain("Task not found");
          for (const id of foreignIds) expect(await attempt(id), operation).toEqual(missing);
        }
        expect(await holder.getTask(paused.id)).toEqual(paused);
        expect(
          (await holder.call("ListTaskPushNotificationConfigs", { taskId: paused.id })).configs,
        ).toHaveLength(1);
      },
    );

    test("is in no list, not even of its context", async () => {
      const list = (contextId) => bytesOf(caller(stranger).post("ListTasks", { contextId }));
      expect(await list(paused.contextId)).toEqual(await list(randomUUID()));
      expect(await caller(stranger).call("ListTasks")).toMatchObject({ tasks: [], totalSize: 0 });
    });
  });
}
