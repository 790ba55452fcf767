import { writeFileSync } from "node:fs";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { eventually, startBerth, tempDir } from "@/test/support/berth";
import { answerOf, caller, collect, streamedText, userMessage } from "@/test/support/caller";
import { gate } from "@/test/support/http-server";
import { signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";

const modules = tempDir();
writeFileSync(
  `${modules}/count.js`,
  `export default {
    description: "Counts.",
    *run() {
      for (let n = 0; n < 120; n++) yield { type: "artifact", artifact: { parts: [{ text: n + " " }] } };
    },
  };`,
);
const berth = await startBerth({
  BERTH_MODULES_DIR: modules,
  BERTH_PUSH_RETRY_SECONDS: 0.05,
  BERTH_MAX_PUSH_CONFIGS: 3,
});
const { db, push } = berth.services;
const owner = await signUp(berth.url);
const echo = await owner.createAgent();
const asking = await owner.createAgent({ runtime: { kind: "module", name: "contract-review" } });
const issued = await owner.issueKey(echo.id);
const reviewer = caller(await owner.issueKey(asking.id));

const send = async (webhook, client = caller(issued), message = userMessage("Hello")) =>
  (await client.call("SendMessage", { message, configuration: { taskPushNotificationConfig: webhook } }))
    .task;
const bodiesOf = ({ requests }) => requests.map(({ body }) => JSON.parse(body));
const heardBy = (hook) =>
  bodiesOf(hook).map(
    ({ statusUpdate }) => statusUpdate?.status.state.replace("TASK_STATE_", "") ?? "artifact",
  );
const idsOf = ({ requests }) => requests.map(({ headers }) => headers["webhook-id"]);
const configOf = ({ id }) => db.pushConfig.findFirstOrThrow({ where: { taskId: id } });
const settled = (task) => eventually(async () => (await configOf(task)).dueAt === null);
const attemptsOf = async ({ id }) =>
  (await owner.api.listDeliveries({ query: { taskId: id } })).items.reverse();
const verify = (secret, { body, headers }) => new Webhook(secret).verify(body, headers);

describe("a webhook", () => {
  test("gets each update once and in order, with the caller's credentials and a signature", async () => {
    const hook = await startReceiver();
    const authentication = { scheme: "Bearer", credentials: "hook-password" };
    const task = await send({ url: `${hook.url}/in?a=1`, token: "hook-token", authentication });
    await settled(task);

    expect(heardBy(hook)).toEqual(["WORKING", "artifact", "COMPLETED"]);
    expect(streamedText(bodiesOf(hook))).toBe("Hello");
    for (const request of hook.requests) {
      expect(request).toMatchObject({
        path: "/in?a=1",
        headers: {
          authorization: "Bearer hook-password",
          "x-a2a-notification-token": "hook-token",
          "content-type": "application/a2a+json",
        },
      });
      expect(Object.values(verify(issued.webhookSecret, request))).toMatchObject([{ taskId: task.id }]);
    }
    const other = await owner.issueKey(echo.id);
    expect(() => verify(other.webhookSecret, hook.requests[0])).toThrow("No matching signature");
    expect(JSON.stringify(await configOf(task))).not.toMatch(/hook-password|hook-token/);
  });

  test("hears what a stream hears, in later turns too, and once even if each send repeats it", async () => {
    const hook = await startReceiver();
    const task = await send({ url: hook.url }, reviewer);
    await eventually(() => expect(heardBy(hook)).toEqual(["WORKING", "INPUT_REQUIRED"]));
    const contract =
      "This Agreement is made between the parties. The Supplier shall deliver the goods. ".repeat(5);
    await send({ url: hook.url }, reviewer, userMessage(contract, { taskId: task.id }));
    await settled(task);

    const [, ...streamed] = await collect(reviewer.subscribe(task.id, "1"));
    expect(heardBy(hook).at(-1)).toBe("COMPLETED");
    expect(bodiesOf(hook)).toEqual(streamed);
  });

  test("gets all of a long answer in order, across a failure in its middle", async () => {
    const hook = await startReceiver(() => (hook.requests.length === 70 ? 500 : 204));
    const counting = await owner.createAgent({ runtime: { kind: "module", name: "count" } });
    const task = await send({ url: hook.url }, caller(await owner.issueKey(counting.id)));
    await settled(task);
    expect(hook.requests).toHaveLength(123);
    expect(streamedText(bodiesOf(hook).toSpliced(69, 1))).toBe(answerOf(task));
  });

  test("registered over 0.3 gets the whole Task, as it was at each update", async () => {
    const hook = await startReceiver();
    const message = {
      messageId: crypto.randomUUID(),
      role: "user",
      parts: [{ kind: "text", text: "Hello" }],
    };
    const params = { message, configuration: { pushNotificationConfig: { url: hook.url } } };
    const task = await caller(issued).call("message/send", params, { "a2a-version": undefined });
    await settled(task);
    expect(bodiesOf(hook).map((body) => [body.kind, body.id, body.status.state, answerOf(body)])).toEqual([
      ["task", task.id, "working", ""],
      ["task", task.id, "completed", "Hello"],
    ]);
  });

  test("of a first-generation caller names the task by that caller's id", async () => {
    const hook = await startReceiver();
    const message = { role: "user", parts: [{ type: "text", text: "Hello" }] };
    const params = { id: "mine", message, pushNotification: { url: hook.url } };
    await caller(issued).call("tasks/send", params, { "a2a-version": undefined });
    await eventually(() =>
      expect(bodiesOf(hook).at(-1)).toMatchObject({ id: "mine", status: { state: "completed" } }),
    );
  });

  test("registered on a waiting task hears what follows, and on an ended one hears the end", async () => {
    const [early, late] = [await startReceiver(), await startReceiver()];
    const { id: taskId } = await reviewer.send("Hello");
    await reviewer.call("CreateTaskPushNotificationConfig", { taskId, url: early.url });
    await reviewer.cancel(taskId);
    await reviewer.call("CreateTaskPushNotificationConfig", { taskId, url: late.url });
    await eventually(() => expect([heardBy(early), heardBy(late)]).toEqual([["CANCELED"], ["CANCELED"]]));
  });

  test("is signed with both secrets while its key's rotation has a grace period", async () => {
    const hook = await startReceiver();
    const old = await owner.issueKey(echo.id);
    const rotate = (graceSeconds) => owner.api.rotateKey({ params: { id: old.id }, body: { graceSeconds } });
    const second = await rotate(3600);
    await settled(await send({ url: hook.url }, caller(old)));
    for (const { webhookSecret } of [old, second]) verify(webhookSecret, hook.requests.at(-1));

    const third = await rotate(0);
    await settled(await send({ url: hook.url }, caller({ ...old, key: third.key })));
    verify(third.webhookSecret, hook.requests.at(-1));
    expect(() => verify(second.webhookSecret, hook.requests.at(-1))).toThrow("No matching signature");
  });

  test.each([
    [
      "it is deleted",
      (key, taskId) => caller(key).call("DeleteTaskPushNotificationConfig", { taskId, id: "a" }),
    ],
    ["its key is revoked", ({ id }) => owner.api.revokeKey({ params: { id } })],
  ])("gets nothing more once %s, and its attempts stay on record", async (_name, stop) => {
    const held = gate();
    const hook = await startReceiver(() => held.then(() => 204));
    const key = await owner.issueKey(echo.id);
    const task = await send({ id: "a", url: hook.url }, caller(key));
    await eventually(() => hook.requests.length === 1);
    await stop(key, task.id);
    held.open();

    const [attempt] = await eventually(async () => (await attemptsOf(task)).length > 0 && attemptsOf(task));
    await settled(task);
    await expect(owner.api.redeliver({ params: { id: attempt.id } })).rejects.toMatchObject({ status: 409 });
    expect(heardBy(hook)).toEqual(["WORKING"]);
  });
});

describe("a failing endpoint", () => {
  test("is tried again with the same id, later events wait, and every attempt is recorded", async () => {
    const elsewhere = await startReceiver();
    const failures = [
      () => 500,
      (response) => void response.destroy(),
      (response) => void response.writeHead(307, { location: elsewhere.url }).end(),
    ];
    const hook = await startReceiver((_, response) => (failures.shift() ?? (() => 200))(response));
    const task = await send({ url: hook.url });
    await settled(task);

    expect(heardBy(hook)).toEqual([...Array(4).fill("WORKING"), "artifact", "COMPLETED"]);
    expect(new Set(idsOf(hook)).size).toBe(3);
    expect((await attemptsOf(task)).map(({ httpStatus, error }) => [httpStatus, error])).toEqual([
      [500, "The endpoint answered 500."],
      [null, expect.stringContaining("closed")],
      [307, expect.stringContaining("redirects are not followed")],
      ...Array(3).fill([200, null]),
    ]);
    expect(elsewhere.connections).toBe(0);
  });

  test("waits twice as long each time up to an hour, is given up after a day, and resumes on redelivery", async () => {
    const hook = await startReceiver(() => 503);
    const task = await send({ url: hook.url });
    async function waitAfter(failures, failingForHours) {
      const data = {
        failures,
        dueAt: new Date(0),
        failingSince: new Date(Date.now() - failingForHours * 3600_000),
      };
      await eventually(
        async () =>
          (await db.pushConfig.updateMany({ where: { taskId: task.id, lease: null }, data })).count > 0,
      );
      await eventually(async () => (await configOf(task)).failures > failures);
      const { dueAt } = await configOf(task);
      return dueAt && (dueAt - Date.parse((await attemptsOf(task)).at(-1).createdAt)) / 1000;
    }
    const about = (seconds) => (wait) => wait >= seconds * 0.99 && wait < seconds * 1.5;
    expect(await waitAfter(13, 1)).toSatisfy(about(0.05 * 2 ** 13));
    expect(await waitAfter(14, 1)).toSatisfy(about(0.05 * 2 ** 14));
    expect(await waitAfter(2000, 23.9)).toSatisfy(about(3600));
    expect(await push.backlog()).toBe(1);
    expect(await waitAfter(2000, 24.1)).toBeNull();
    expect(await push.backlog()).toBe(0);

    hook.answer = () => 204;
    hook.requests.length = 0;
    await owner.api.redeliver({ params: { id: (await attemptsOf(task))[0].id } });
    await settled(task);
    expect(heardBy(hook)).toEqual(["WORKING", "artifact", "COMPLETED"]);
  });

  test("that hangs under many tasks delays no other, even on the same host and key", async () => {
    const held = gate();
    const hook = await startReceiver(({ path }) => (path === "/dead" ? held.then(() => 204) : 204));
    const count = (path) => hook.requests.filter((request) => request.path === path).length;
    const stuck = await Promise.all(Array.from({ length: 20 }, () => send({ url: `${hook.url}/dead` })));
    await eventually(() => count("/dead") >= 16);

    await settled(await send({ url: `${hook.url}/alive` }));
    expect([count("/alive"), count("/dead")]).toEqual([3, 16]);
    held.open();
    for (const task of stuck) await settled(task);
    expect(count("/dead")).toBe(60);
  });

  test("that hangs for as many keys as would fill a replica delays no other key", async () => {
    const held = gate();
    const hook = await startReceiver(({ path }) => (path === "/alive" ? 204 : held.then(() => 204)));
    const tasks = [];
    for (let key = 0; key < 4; key++) {
      const client = caller(await owner.issueKey(echo.id));
      tasks.push(await client.send("Hello"));
    }
    // More than the limit for a task allows, which spares this test five hundred tasks.
    const data = tasks.flatMap(({ id }) =>
      Array.from({ length: 128 }, (_, n) => ({ taskId: id, name: `${n}`, url: `${hook.url}/${n}` })),
    );
    await db.pushConfig.createMany({
      data: data.map((config) => ({ ...config, dialect: "1.0", deliveredSeq: 0, dueAt: new Date(0) })),
    });
    await eventually(() => hook.requests.length > 450);

    const stranger = await signUp(berth.url);
    const keys = [await owner.issueKey(echo.id), await stranger.issueKey((await stranger.createAgent()).id)];
    for (const key of keys) await settled(await send({ url: `${hook.url}/alive` }, caller(key)));
    // Not one of the others had to time out for that.
    const stuck = { taskId: { in: tasks.map(({ id }) => id) } };
    expect(await db.pushAttempt.count({ where: { config: stuck } })).toBe(0);
    await db.pushConfig.updateMany({ where: stuck, data: { name: null, lease: null, dueAt: null } });
    held.open();
  });
});

test("the owner can have a delivered event sent again, and nobody else can", async () => {
  const hook = await startReceiver();
  const task = await send({ url: hook.url });
  await settled(task);
  const params = { id: (await attemptsOf(task))[1].id };
  await expect((await signUp(berth.url)).api.redeliver({ params })).rejects.toMatchObject({ status: 404 });

  await owner.api.redeliver({ params });
  expect(heardBy(hook)).toEqual(["WORKING", "artifact", "COMPLETED", "artifact"]);
  expect([idsOf(hook)[3], hook.requests[3].body]).toEqual([idsOf(hook)[1], hook.requests[1].body]);
  expect(await attemptsOf(task)).toHaveLength(4);
});

describe("registration", () => {
  test.each([
    ["url", { url: "ftp://127.0.0.1/" }],
    ["url", { url: "hook" }],
    ["token", { token: "a\r\nx-injected: 1" }],
    ["authentication.scheme", { authentication: { scheme: "Bearer a", credentials: "b" } }],
    ["authentication.credentials", { authentication: { scheme: "Bearer", credentials: "密\0" } }],
  ])("refuses a bad %s, and makes no task", async (field, bad) => {
    const before = await db.task.count();
    await expect(send({ url: (await startReceiver()).url, ...bad })).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining(`configuration.taskPushNotificationConfig.${field}:`),
    });
    expect(await db.task.count()).toBe(before);
  });

  test("keeps any id whole, and never returns the secrets", async () => {
    const { url } = await startReceiver();
    const { id: taskId } = await reviewer.send("Hello");
    const id = "a\0\ud800/'";
    const authentication = { scheme: "Basic", credentials: "c2VjcmV0" };
    await reviewer.call("CreateTaskPushNotificationConfig", { taskId, id, url, token: "t", authentication });
    expect(await reviewer.call("GetTaskPushNotificationConfig", { taskId, id })).toEqual({
      taskId,
      id,
      url,
      authentication: { scheme: "Basic" },
    });
  });

  test("holds to its limit under a race, and a send that passes it leaves the task as it was", async () => {
    const { url } = await startReceiver();
    const task = await reviewer.send("Hello");
    const create = () => reviewer.rpc("CreateTaskPushNotificationConfig", { taskId: task.id, url });
    const errors = (await Promise.all(Array.from({ length: 8 }, create))).flatMap(
      ({ error }) => error?.message ?? [],
    );
    expect(errors).toEqual(Array(5).fill(expect.stringContaining("BERTH_MAX_PUSH_CONFIGS")));

    const answer = userMessage("More", { taskId: task.id });
    await expect(send({ id: "fourth", url }, reviewer, answer)).rejects.toThrow("BERTH_MAX_PUSH_CONFIGS");
    expect(await reviewer.getTask(task.id)).toEqual(task);
  });
});
