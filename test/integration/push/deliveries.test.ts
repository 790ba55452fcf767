/** What an owner can find out about webhooks. */
import { expect, test } from "vitest";
import { redeliver } from "@/app/_usage/redeliver";
import { eventually, startBerth } from "@/test/support/berth";
import { caller, userMessage } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";

const berth = await startBerth({ BERTH_PUSH_RETRY_SECONDS: 600 });
const owner = await signUp(berth.url);
const { api } = owner;
const agent = await owner.createAgent({ name: "Greeter" });

/** A task of a key of its own, once its webhook has had this many attempts and no worker is at it. */
async function notified(status: number, attempts: number) {
  const [hook, key] = [await startReceiver(() => status), await owner.issueKey(agent.id, { name: "Shop" })];
  const configuration = { taskPushNotificationConfig: { id: "hook", url: hook.url } };
  const { task } = await caller(key).call("SendMessage", { message: userMessage("Hello"), configuration });
  const list = async (query = {}) => (await api.listDeliveries({ query: { keyId: key.id, ...query } })).items;
  const config = { taskId: task.id, lease: null };
  await eventually(async () => (await list()).length === attempts);
  await eventually(async () => (await berth.services.db.pushConfig.count({ where: config })) === 1);
  return { hook, key, task, list, config };
}

test("a delivery has its agent, its key, and the very body and id that were sent", async () => {
  const { hook, key, task, list } = await notified(204, 3);
  const deliveries = (await list({ agentId: agent.id, state: "Delivered" })).reverse();
  expect(deliveries).toMatchObject(
    hook.requests.map(({ headers }) => ({
      webhookId: headers["webhook-id"],
      agentName: "Greeter",
      keyName: "Shop",
      attempts: 1,
      nextAttemptAt: null,
    })),
  );
  await caller(key).call("DeleteTaskPushNotificationConfig", { taskId: task.id, id: "hook" });
  expect(await Promise.all(deliveries.map((params) => api.getDeliveryBody({ params })))).toEqual(
    hook.requests.map(({ body, headers }) => ({ body, contentType: headers["content-type"] })),
  );
  expect(await list({ agentId: key.id })).toEqual([]);
});

test("one that fails says when it is next tried, then that Berth gave up, and at last that it arrived", async () => {
  const { hook, list, config } = await notified(503, 1);
  const [first] = await list({ state: "retrying" });
  const waitSeconds = (Date.parse(first.nextAttemptAt) - Date.parse(first.createdAt)) / 1000;
  expect(waitSeconds).toSatisfy((seconds) => seconds > 590 && seconds < 800);

  const longAgo = new Date(0);
  await berth.services.db.pushConfig.updateMany({
    where: config,
    data: { dueAt: longAgo, failingSince: longAgo },
  });
  await eventually(async () =>
    expect(await list({ state: "gave-up", attempts: "last" })).toMatchObject([
      { attempts: 2, nextAttemptAt: null },
    ]),
  );
  expect(await list({ state: "retrying" })).toEqual([]);

  hook.answer = () => 204;
  expect(await redeliver(api, first.id)).toMatchObject({ httpStatus: 204, error: null });
  expect(await api.getDelivery({ params: first })).toMatchObject({
    state: "delivered",
    httpStatus: 503,
    history: [{ httpStatus: 204 }, { httpStatus: 503 }, { id: first.id }],
  });
  await eventually(async () => expect(await list({ attempts: "last" })).toHaveLength(3));
  expect(await list({ outcome: "failed" })).toHaveLength(2);
});

test("one that waits is stopped when its key is revoked", async () => {
  const { key, list } = await notified(503, 1);
  await api.revokeKey({ params: key });
  expect(await list()).toMatchObject([{ state: "stopped", nextAttemptAt: null }]);
});

test.each([
  ["was delivered", 204, 3, "delivered"],
  ["is waiting", 503, 1, "retrying"],
])(
  "the dashboard learns that a redelivery failed, of an event that %s",
  async (_name, status, attempts, state) => {
    const { hook, list } = await notified(status, attempts);
    hook.answer = () => 500;
    expect(await redeliver(api, (await list())[0].id)).toMatchObject({ error: "The endpoint answered 500." });
    expect((await list())[0]).toMatchObject({ state, httpStatus: 500, attempts: 2 });
  },
);
