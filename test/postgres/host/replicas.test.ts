import { expect, test } from "vitest";
import { eventually, spawnBerth, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { issueModelKey } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startPostgres } from "@/test/support/postgres";
import { newPostgresStore } from "@/test/support/stores";

const readiness = async (url) => (await (await fetch(`${url}/api/ready`)).json()).status;

async function busyBerth(settings = {}) {
  const berth = await spawnBerth(settings);
  const model = await startModelServer();
  const held = gate();
  model.play({ text: ["Nearly ", held, "done"] });
  const key = await issueModelKey(await signUp(berth.url), model);
  const answer = caller(key).send("Work");
  await eventually(() => model.requests.length === 1);
  return { berth, held, answer };
}

test("SIGTERM turns readiness off, lets a blocking send have its answer, and then exits", async () => {
  const { berth, held, answer } = await busyBerth();
  const exited = berth.kill("SIGTERM");
  await eventually(async () => (await readiness(berth.url)) === "draining");
  expect((await fetch(`${berth.url}/api/health`)).status).toBe(200);

  held.open();
  expect(await answer).toMatchObject({
    status: { state: "TASK_STATE_COMPLETED" },
    artifacts: [{ parts: [{ text: "Nearly done" }] }],
  });
  await exited;
  expect(await berth.exited).toEqual({ code: 0, signal: null });
});

test("a turn that outlasts the grace period is settled, and its caller is told", async () => {
  const { berth, answer } = await busyBerth({ BERTH_DRAIN_SECONDS: 0.2 });
  await berth.kill("SIGTERM");
  expect((await answer).status.state).toBe("TASK_STATE_FAILED");
  expect(await berth.exited).toEqual({ code: 0, signal: null });
});

test("callers who ignore readiness do not hold up a stop", async () => {
  const berth = await startBerth({ BERTH_DRAIN_SECONDS: 3600 });
  const other = await startBerth({ ...berth.settings, PORT: undefined });
  const owner = await signUp(berth.url);
  const agent = caller(await owner.issueKey((await owner.createAgent()).id, { requestsPerMinute: null }));
  const states = [];
  const load = Array.from({ length: 4 }, async () => {
    for (;;) states.push((await agent.send("Again")).status.state);
  });
  const ended = Promise.allSettled(load);
  await eventually(() => states.length > 10);

  await berth.stop();
  await ended;
  expect(new Set(states)).toEqual(new Set(["TASK_STATE_COMPLETED"]));
  expect(await readiness(other.url)).toBe("ready");
});

test("a web replica runs nothing, and a worker serves nothing but its probes", async () => {
  const web = await startBerth({ BERTH_ROLE: "web" });
  const owner = await signUp(web.url);
  const key = await owner.issueKey((await owner.createAgent()).id);
  const { id } = await caller(key).start("Hi");
  const state = async () => (await caller(key).getTask(id)).status.state;
  expect(await state()).toBe("TASK_STATE_SUBMITTED");

  const worker = await startBerth({ ...web.settings, PORT: undefined, BERTH_ROLE: "worker" });
  await eventually(async () => (await state()) === "TASK_STATE_COMPLETED");
  const statusOf = async (path) => (await fetch(worker.url + path)).status;
  const paths = ["/api/health", "/api/ready", "/api/v1/instance", new URL(key.cardUrl).pathname, "/login"];
  expect(await Promise.all(paths.map(statusOf))).toEqual([200, 200, 404, 404, 404]);
});

test("while the database is away Berth is alive but not ready, and it comes back by itself", async () => {
  const postgres = await startPostgres();
  const berth = await spawnBerth({
    ...(await newPostgresStore(postgres.url)),
    BERTH_METRICS_TOKEN: "scrape",
  });
  const owner = await signUp(berth.url);
  const key = await owner.issueKey((await owner.createAgent()).id);

  await postgres.crash();
  expect(await readiness(berth.url)).toBe("database-away");
  expect((await fetch(`${berth.url}/api/health`)).status).toBe(200);
  const metrics = await fetch(`${berth.url}/api/metrics`, { headers: { authorization: "Bearer scrape" } });
  expect(await metrics.text()).toContain("berth_database_up 0");

  const refused = await fetch(key.cardUrl, { headers: { "x-request-id": "from-the-gateway" } });
  expect([refused.status, refused.headers.has("retry-after")]).toEqual([503, true]);
  expect(refused.headers.get("x-request-id")).toBe("from-the-gateway");
  await eventually(() => expect(berth.output()).toContain('"requestId":"from-the-gateway"'));

  await postgres.start();
  await eventually(async () => (await readiness(berth.url)) === "ready");
  expect((await eventually(() => caller(key).send("Back"))).status.state).toBe("TASK_STATE_COMPLETED");
});
