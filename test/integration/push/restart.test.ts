import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { eventually, runBerth, spawnBerth, startBerth } from "@/test/support/berth";
import { caller, userMessage } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";

test("a delivery that kill -9 cuts short is repeated, to an allowed address only, and under a new BERTH_SECRET", async () => {
  const hook = await startReceiver(() => (hook.requests.length === 2 ? undefined : 204));
  const doomed = await spawnBerth({ BERTH_LEASE_SECONDS: 2, BERTH_PUSH_RETRY_SECONDS: 0.05 });
  const owner = await signUp(doomed.url);
  const issued = await owner.issueKey((await owner.createAgent()).id);
  const configuration = { taskPushNotificationConfig: { url: hook.url, token: "hook-token" } };
  const send = () => caller(issued).call("SendMessage", { message: userMessage("Hello"), configuration });
  const errors = async () =>
    (await owner.api.listDeliveries({ query: {} })).items.map(({ error }) => error).reverse();

  await send();
  await eventually(() => hook.requests.length === 2);
  await doomed.kill("SIGKILL");

  const guarded = await startBerth({ ...doomed.settings, BERTH_ALLOW_NETWORKS: "" });
  await eventually(async () =>
    expect((await errors()).slice(0, 3)).toEqual([
      null,
      expect.stringContaining("may or may not have arrived"),
      expect.stringContaining("BERTH_ALLOW_NETWORKS"),
    ]),
  );
  await expect(send()).rejects.toThrow(/taskPushNotificationConfig\.url: .*BERTH_ALLOW_NETWORKS/);
  expect(hook.requests).toHaveLength(2);
  await guarded.stop();

  const secret = "a new secret of at least 32 characters";
  expect(await runBerth(["rotate-secret"], { ...doomed.settings, BERTH_NEW_SECRET: secret })).toMatchObject({
    code: 0,
  });
  await startBerth({ ...doomed.settings, BERTH_SECRET: secret });
  await eventually(() => hook.requests.length === 4);
  const heard = hook.requests.map(({ body, headers }) =>
    new Webhook(issued.webhookSecret).verify(body, headers),
  );
  expect(heard.map(({ statusUpdate }) => statusUpdate?.status.state ?? "artifact")).toEqual([
    "TASK_STATE_WORKING",
    "artifact",
    "artifact",
    "TASK_STATE_COMPLETED",
  ]);
  expect(hook.requests[2].headers).toMatchObject({
    "webhook-id": hook.requests[1].headers["webhook-id"],
    "x-a2a-notification-token": "hook-token",
  });
});
