import { expect, test } from "vitest";
import { eventually, spawnBerth, startBerth } from "@/test/support/berth";
import { caller, userMessage } from "@/test/support/caller";
import { gate } from "@/test/support/http-server";
import { signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";

async function startSender(berth) {
  const owner = await signUp(berth.url);
  const client = caller(await owner.issueKey((await owner.createAgent()).id));
  return (url) =>
    client.call("SendMessage", {
      message: userMessage("Hello"),
      configuration: { taskPushNotificationConfig: { url } },
    });
}

const kindOf = ({ body }) => JSON.parse(body).statusUpdate?.status.state ?? "artifact";
const inOrder = ["TASK_STATE_WORKING", "artifact", "TASK_STATE_COMPLETED"];

test("replicas that race for many flaky webhooks deliver each event once, in order", async () => {
  const first = await startBerth({ BERTH_PUSH_RETRY_SECONDS: 0.05 });
  const startWorker = () => startBerth({ ...first.settings, PORT: undefined, BERTH_ROLE: "worker" });
  await Promise.all([startWorker(), startWorker()]);
  const taken = [];
  const hook = await startReceiver((request) =>
    hook.requests.length % 5 === 0 ? 500 : taken.push(request) && 204,
  );
  const send = await startSender(first);
  const paths = Array.from({ length: 40 }, (_, index) => `/${index}`);
  await Promise.all(paths.map((path) => send(hook.url + path)));

  await eventually(async () => (await first.services.push.backlog()) === 0);
  for (const path of paths)
    expect(taken.filter((request) => request.path === path).map(kindOf)).toEqual(inOrder);
  expect(await first.services.db.pushAttempt.count()).toBe(hook.requests.length);
});

test("a replica that was frozen mid-delivery past its lease sends nothing more when it wakes", async () => {
  const frozen = await spawnBerth({ BERTH_LEASE_SECONDS: 2 });
  const held = gate();
  const hook = await startReceiver(() => (hook.requests.length === 1 ? held.then(() => 204) : 204));
  await (
    await startSender(frozen)
  )(hook.url);
  await eventually(() => hook.requests.length === 1);
  await frozen.kill("SIGSTOP");
  held.open();

  const { db, push } = (await startBerth({ ...frozen.settings, PORT: undefined })).services;
  await eventually(async () => (await push.backlog()) === 0);
  await frozen.kill("SIGCONT");
  // A stop waits for deliveries that are under way, so whatever it was going to send has been sent.
  await frozen.kill("SIGTERM");
  expect(hook.requests.map(kindOf)).toEqual([inOrder[0], ...inOrder]);
  expect(await db.pushConfig.findFirst()).toMatchObject({ dueAt: null, lease: null });
  expect(await push.backlog()).toBe(0);
});
