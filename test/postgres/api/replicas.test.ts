import { beforeAll, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { watchFeed } from "@/test/support/feed";
import { issueModelKey } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";
import { createClient } from "@/lib/api-client";

let first, second, owner, key;

beforeAll(async () => {
  first = await startBerth();
  second = await startBerth({ ...first.settings, PORT: undefined, BERTH_ROLE: "web" });
  owner = await signUp(first.url);
  key = await owner.issueKey((await owner.createAgent()).id);
});

test("a replica's feed and its search follow a task that runs on another", async () => {
  const model = await startModelServer();
  const [more, finish] = [gate(), gate()];
  model.play({ text: ["Casting", more, " off", finish] });
  const { api } = owner.at(second.url);
  const feed = await watchFeed({ api });
  const modelKey = await issueModelKey(owner, model);
  const task = await caller(modelKey, second.url).start("Hello");
  const hasSaid = async (text) => {
    await eventually(async () => (await api.listTasks({ query: { q: text } })).items[0]?.id === task.id);
    const { seq } = await api.getTask({ params: task });
    await eventually(() => feed.about(task.id).at(-1).seq === seq);
  };

  await hasSaid("casting");
  expect([first, second].map(({ services }) => services.tasks.runningTurns())).toEqual([1, 0]);
  more.open();
  await hasSaid("casting off");
  expect(feed.about(task.id).at(-1).state).toBe("working");
  finish.open();
  await feed.until(task.id, "completed");
  expect(feed.about(task.id).at(-1)).toMatchObject({ keyId: modelKey.id, agentId: modelKey.agentId });
});

test("a change that no notice announced is found all the same", async () => {
  const feed = await watchFeed(owner.at(second.url));
  const task = await caller(key).send("Hello");
  await feed.until(task.id, "completed");
  const data = { state: "failed", seq: { increment: 1 }, statusAt: new Date() };
  await first.services.db.task.update({ where: { id: task.id }, data });
  await feed.until(task.id, "failed");
});

test("more changes than are worth listing become a resync", async () => {
  const feed = await watchFeed(owner.at(second.url));
  const row = await first.services.db.task.findFirst();
  const data = Array.from({ length: 600 }, () => ({ ...row, id: crypto.randomUUID(), statusAt: new Date() }));
  await first.services.db.task.createMany({ data });
  await eventually(() => feed.events.filter(({ type }) => type === "resync").length > 1);
});

test("failed sign-ins are counted across replicas", async () => {
  const body = { name: "ci", email: owner.email, password: "a guess" };
  const guess = async ({ url }) =>
    (await refusal(createClient({ baseUrl: url }).createToken({ body }))).status;
  expect(await Promise.all(Array.from({ length: 10 }, () => guess(first)))).toEqual(Array(10).fill(401));
  expect(await guess(second)).toBe(429);
});

test("a replica that stops ends its feeds, so that their readers move on", async () => {
  const feed = await watchFeed(owner.at(second.url));
  await second.stop();
  await eventually(() => feed.ended);
});
