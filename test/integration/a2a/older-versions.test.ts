import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, caller, collect, readSse, userMessage, type Caller } from "@/test/support/caller";
import {
  createGate,
  protocolSettings,
  readUntil,
  scriptedAgent,
  type Scripted,
} from "@/test/support/protocol/scripted";
import { startReceiver } from "@/test/support/receiver";

let scripted: Scripted;
let agent: Caller;

beforeAll(async () => {
  scripted = await scriptedAgent((await startBerth(await protocolSettings())).url);
  agent = caller(await scripted.newKey());
});

const unversioned = { "a2a-version": undefined };
const call = (method: string, params?: object, by = agent) => by.call(method, params, unversioned);
const stream = (method: string, params: object) => agent.stream(method, params, unversioned);

describe("0.3 over JSON-RPC", () => {
  const message = (text: string) =>
    userMessage("", { kind: "message", role: "user", parts: [{ kind: "text", text }] });

  test("a send waits unless `blocking` is false", async () => {
    for (const configuration of [undefined, { acceptedOutputModes: ["text/plain"] }]) {
      expect(await call("message/send", { message: message("Hi"), configuration })).toMatchObject({
        kind: "task",
        status: { state: "completed" },
        artifacts: [{ parts: [{ kind: "text", text: "Hi" }] }],
        history: [{ kind: "message", role: "user" }],
      });
    }
    const { status } = await call("message/send", {
      message: message((await createGate()).text),
      configuration: { blocking: false },
    });
    expect(status.state).toMatch(/submitted|working/);
  });

  test.each([
    ["Hi", "completed"],
    ["/ask", "input-required"],
  ])("only the last update of a stream for %s is final", async (text, state) => {
    const events = await collect(stream("message/stream", { message: message(text) }));
    expect(events[0].kind).toBe("task");
    expect(events.filter(({ final }) => final)).toEqual([events.at(-1)]);
    expect(events.at(-1)).toMatchObject({ kind: "status-update", status: { state } });
  });

  test("a config without an id has its task's, and is found without one", async () => {
    const { id } = await call("message/send", { message: message("/ask") });
    const url = `${(await startReceiver()).url}/hook`;
    const config = await call("tasks/pushNotificationConfig/set", {
      taskId: id,
      pushNotificationConfig: { url },
    });
    expect(config).toEqual({ taskId: id, pushNotificationConfig: { id, url } });
    expect(await call("tasks/pushNotificationConfig/get", { id })).toEqual(config);
  });

  test("data that is not an object is wrapped as the official SDKs wrap it, in both directions", async () => {
    const wrapped = { kind: "data", data: { value: [1, 2] }, metadata: { data_part_compat: true } };
    const task = await call("message/send", { message: { ...message(""), parts: [wrapped] } });
    expect(task.artifacts[0].parts).toEqual([wrapped]);
    expect((await agent.getTask(task.id)).artifacts[0].parts).toEqual([{ data: [1, 2] }]);
  });

  test("an error names the field as 0.3 spells it", async () => {
    const parts = [{ kind: "file", file: { bytes: "?" } }];
    await expect(call("message/send", { message: { ...message(""), parts } })).rejects.toThrow(
      "message.parts[0].file.bytes",
    );
  });
});

describe("0.3 over HTTP+JSON", () => {
  const post = (path: string, body?: object) =>
    agent.request(`/rest/v1${path}`, { method: "POST", body: JSON.stringify(body), headers: unversioned });
  const message = (text: string) => ({ messageId: randomUUID(), role: "ROLE_USER", content: [{ text }] });

  test("it has the statuses and the error bodies of the official server", async () => {
    const sent = await post("/message:send", { message: message("Hi") });
    const { task } = await sent.json();
    expect([sent.status, task.status.state, task.history[0].content]).toEqual([
      201,
      "TASK_STATE_COMPLETED",
      [{ text: "Hi" }],
    ]);
    const refused = await post(`/tasks/${task.id}:cancel`);
    expect([refused.status, (await refused.json()).code]).toEqual([409, -32002]);
    const canceled = await post(`/tasks/${(await agent.send("/ask")).id}:cancel`);
    expect([canceled.status, (await canceled.json()).status.state]).toEqual([202, "TASK_STATE_CANCELLED"]);
  });

  test("a stream says which chunks append, and which update is final", async () => {
    const gate = await createGate();
    const events = readSse(await post("/message:stream", { message: message(gate.text) }));
    const early = await readUntil(events, ({ data }) => data.artifactUpdate);
    gate.open();
    const all = [...early, ...(await collect(events))].map(({ data }) => data);
    expect(all.flatMap(({ artifactUpdate }) => artifactUpdate?.append ?? [])).toEqual([false, true]);
    expect(all.at(-1).statusUpdate.final).toBe(true);
  });
});

describe("the first generation", () => {
  const params = (text: string, id: string = randomUUID(), tag = "type") => ({
    id,
    message: { role: "user", parts: [{ [tag]: "text", text }] },
  });

  test.each(["type", "kind"])(
    "tasks/send takes parts that say `%s`, and answers under the caller's id",
    async (tag) => {
      const sent = { ...params("Hi", `task ${tag}/1`, tag), sessionId: "session" };
      const task = await call("tasks/send", sent);
      expect(task).toMatchObject({
        id: sent.id,
        sessionId: "session",
        status: { state: "completed" },
        artifacts: [{ index: 0, parts: [{ type: "text", text: "Hi" }] }],
      });
      expect(task.kind).toBeUndefined();
      expect(await call("tasks/get", { id: sent.id })).toEqual(task);
    },
  );

  test("a resend gets the stored result and no second charge, even where message ids are not deduplicated", async () => {
    const key = await scripted.keyToVariant({
      priceMicroUsd: { perTask: 3 },
      protocol: { deduplicateMessageIds: false, replyWith: "message" },
    });
    const [first, ...again] = await Promise.all(
      ["type", "kind", "type"].map((tag) => call("tasks/send", params("Hi", "1", tag), caller(key))),
    );
    expect([answerOf(first), again]).toEqual(["Hi", [first, first]]);
    expect((await scripted.owner.api.getKey({ params: { id: key.id } })).spentMicroUsd).toBe(3);
    await expect(call("tasks/send", params("Other words", "1"), caller(key))).rejects.toMatchObject({
      code: -32004,
    });
  });

  test("two keys can use one id for two tasks", async () => {
    const other = caller(await scripted.newKey());
    await Promise.all([
      call("tasks/send", params("Mine", "shared")),
      call("tasks/send", params("Yours", "shared"), other),
    ]);
    expect([
      answerOf(await call("tasks/get", { id: "shared" })),
      answerOf(await call("tasks/get", { id: "shared" }, other)),
    ]).toEqual(["Mine", "Yours"]);
  });

  test("a question is answered under the same id, in this dialect or in 1.0", async () => {
    const [first, second] = [params("/ask"), params("/ask")];
    for (const each of [first, second]) {
      expect((await call("tasks/send", each)).status).toMatchObject({
        state: "input-required",
        message: { role: "agent" },
      });
    }
    expect(answerOf(await call("tasks/send", params("Blue", first.id)))).toBe("Blue");
    expect(await agent.send("Red", { taskId: second.id })).toMatchObject({
      id: second.id,
      status: { state: "TASK_STATE_COMPLETED" },
    });
  });

  test("tasks/cancel answers in the dialect that made the task", async () => {
    const [old, newer] = [await call("tasks/send", params("/ask")), await agent.send("/ask")];
    const canceled = { status: { state: "canceled" } };
    expect(await call("tasks/cancel", { id: old.id })).toMatchObject({
      ...canceled,
      id: old.id,
      sessionId: old.sessionId,
    });
    expect(await call("tasks/cancel", { id: newer.id })).toMatchObject({
      ...canceled,
      kind: "task",
      contextId: newer.contextId,
    });
  });

  test("a stream and a resubscription carry only updates, and end with a final one", async () => {
    const gate = await createGate();
    const sent = params(gate.text);
    const events = stream("tasks/sendSubscribe", sent);
    const early = await readUntil(events, ({ artifact }) => artifact);
    const again = stream("tasks/resubscribe", { id: sent.id });
    const caughtUp = await readUntil(again, ({ status }) => status);
    gate.open();
    for (const all of [
      [...early, ...(await collect(events))],
      [...caughtUp, ...(await collect(again))],
    ]) {
      expect(all.every(({ id }) => id === sent.id)).toBe(true);
      expect(all.flatMap(({ artifact }) => artifact ?? [])).toMatchObject([
        { index: 0, parts: [{ text: "Hello" }] },
        { index: 0, append: true, parts: [{ text: " world" }] },
      ]);
      expect(all.at(-1)).toMatchObject({ status: { state: "completed" }, final: true });
    }
  });

  test("a rejected task shows as failed, which is the nearest state that the dialect has", async () => {
    expect((await call("tasks/send", params("/reject"))).status).toMatchObject({
      state: "failed",
      message: { parts: [{ text: "Not today." }] },
    });
  });

  test("a webhook is set and read, and is sent the task in this dialect", async () => {
    const { id } = await call("tasks/send", params("/ask"));
    const { url, requests } = await startReceiver();
    const config = await call("tasks/pushNotification/set", {
      id,
      pushNotificationConfig: { url: `${url}/hook` },
    });
    expect(config).toMatchObject({ id, pushNotificationConfig: { url: `${url}/hook` } });
    expect(await call("tasks/pushNotification/get", { id })).toEqual(config);
    const task = await call("tasks/send", params("Blue", id));
    await eventually(() => expect(JSON.parse(requests.at(-1).body)).toEqual(task));
  });

  test("agentCard/get gives the Card", async () => {
    expect(await call("agentCard/get")).toMatchObject({ name: "Scripted", url: `${agent.base}/rpc` });
  });
});
