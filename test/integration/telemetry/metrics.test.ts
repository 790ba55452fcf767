import { beforeAll, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { caller, collect, userMessage } from "@/test/support/caller";
import { startHttpServer } from "@/test/support/http-server";
import { issueModelKey } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

let url;
beforeAll(async () => {
  ({ url } = await startBerth({ BERTH_METRICS_TOKEN: "scrape", BERTH_WORKER_TURNS: 1 }));
});

const scrape = (token) => fetch(`${url}/api/metrics`, { headers: { authorization: `Bearer ${token}` } });

async function samples() {
  const lines = (await (await scrape("scrape")).text()).split("\n").filter((line) => /^\w/.test(line));
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.lastIndexOf(" ")), Number(line.split(" ").at(-1))]),
  );
}

test("metrics need their token, and are all named berth_*", async () => {
  expect((await scrape("wrong")).status).toBe(401);
  expect((await fetch(`${url}/api/metrics`)).status).toBe(401);
  expect(Object.keys(await samples()).filter((name) => !name.startsWith("berth_"))).toEqual([]);
});

test("they follow a queue, a stream and a failing webhook", async () => {
  const model = await startModelServer();
  const held = gate();
  model.play({ text: ["Wait", held] });
  const hook = await startHttpServer((_request, response) => response.writeHead(500).end());
  const agent = caller(await issueModelKey(await signUp(url), model));

  const streamed = collect(agent.sendStreaming("First"));
  await eventually(() => model.requests.length === 1);
  await agent.rpc("SendMessage", {
    message: userMessage("Second"),
    configuration: { returnImmediately: true, taskPushNotificationConfig: { url: hook.url } },
  });
  const busy = await samples();
  expect(busy).toMatchObject({
    berth_queue_depth: 1,
    berth_running_turns: 1,
    berth_open_streams: 1,
    'berth_tasks{state="working"}': 1,
  });
  await eventually(async () => (await samples()).berth_queue_age_seconds > 0);

  held.open();
  await streamed;
  await eventually(async () =>
    expect(await samples()).toMatchObject({
      berth_database_up: 1,
      berth_queue_depth: 0,
      berth_queue_age_seconds: 0,
      berth_open_streams: 0,
      berth_webhook_backlog: 1,
      berth_webhooks_failing: 1,
      'berth_tasks{state="completed"}': 2,
      'berth_task_duration_seconds_bucket{le="300",state="completed"}': 2,
      'berth_http_request_duration_seconds_count{area="a2a",status="200"}': 2,
    }),
  );
});
