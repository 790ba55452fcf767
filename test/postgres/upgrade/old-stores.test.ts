import { beforeAll, describe, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { version as ownVersion } from "@/package.json";
import { checkBooks } from "@/server/tasks/check-books";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, caller } from "@/test/support/caller";
import { startModelServer } from "@/test/support/model-server";
import { setMonth } from "@/test/support/months";
import { fullMatrix } from "@/test/support/matrix";
import {
  factsOf,
  oldBackup,
  oldDatabase,
  oldFile,
  oldFolder,
  storedVersions,
  timelineOf,
} from "@/test/support/old-stores";
import { createDatabase, query } from "@/test/support/postgres";

const emptyDatabase = () => createDatabase(process.env.TEST_POSTGRES_URL);

const storesOf = (version: string) => [
  ["data folder", version, "embedded", () => oldFolder(version)],
  ["database", version, "postgres", async () => oldDatabase(version, await emptyDatabase())],
  ["backup", version, "postgres", async () => oldBackup(version, await emptyDatabase())],
];

// This version's own stores need no upgrade.
const versions = storedVersions().filter((version) => fullMatrix || version !== ownVersion);

describe.each(versions.flatMap(storesOf))("the %s that %s was killed over", (_, version, kind, open) => {
  const { token, providerId, keys, tasks } = factsOf(version, kind);
  let berth, api;
  beforeAll(async () => {
    berth = await startBerth(await open());
    api = createClient({ baseUrl: berth.url, token });
    return berth.stop;
  });

  const clientOf = ({ agent }) => caller(keys[agent], berth.url);
  const reach = (old, state) =>
    eventually(() =>
      clientOf(old)
        .getTask(old.task.id)
        .then((task) => task.status.state === `TASK_STATE_${state}` && task),
    );
  const costOf = (task) => task.metadata.berth.receipt.costMicroUsd;

  test.each(["ended", "parent", "asking", "approving"])("shows its %s task as it did", async (name) => {
    const { task, timeline } = tasks[name];
    expect(await clientOf(tasks[name]).getTask(task.id)).toEqual(task);
    expect(await timelineOf(api, task.id)).toMatchObject(timeline);
  });

  test("gives a file by the id that it had, and lists the task with its bytes", async () => {
    const { task, timeline } = tasks.ended;
    const url = api.urlOf("downloadFile", {
      params: { id: task.id, fileId: timeline[1].message.parts[1].file.id },
    });
    const response = await fetch(url, { headers: { authorization: `Bearer ${token}` } });
    expect(Buffer.from(await response.arrayBuffer()).equals(oldFile)).toBe(true);
    const listed = await clientOf(tasks.ended).call("ListTasks", {
      contextId: task.contextId,
      includeArtifacts: true,
    });
    expect(listed.tasks).toEqual([task]);
  });

  test("gives a parent one cost, in the list and in the ledger", async () => {
    const { task } = tasks.parent;
    const { items } = await api.listTasks({ query: { q: task.id } });
    expect(items).toMatchObject([{ costMicroUsd: 150, totalCostMicroUsd: 250 }]);
    const rows = (await api.listLedger({ query: { partOf: task.id } })).items;
    expect(rows.reduce((sum, row) => sum + row.amountMicroUsd, 0)).toBe(costOf(task));
  });

  test("has its budgets for life, and its keys without a customer", async () => {
    const { items } = await api.listKeys();
    expect(items.length).toBeGreaterThan(0);
    const budget = { amountMicroUsd: 1_000_000, period: "lifetime", renewsAt: null };
    for (const key of items)
      expect(key).toMatchObject({ budgetMicroUsd: 1_000_000, budget, customerId: null });
  });

  test("runs what was waiting, and recovers what was running", async () => {
    const waited = await reach(tasks.waiting, "COMPLETED");
    expect(waited.artifacts[0].parts).toEqual(tasks.waiting.task.history[0].parts);
    expect(costOf(await reach(tasks.running, "FAILED"))).toBe(0);
    expect(costOf(await reach(tasks.elsewhere, "COMPLETED"))).toBe(150);
  });

  test("goes on with what was paused, and keeps clean books", async () => {
    const model = await startModelServer();
    await api.updateProvider({ params: { id: providerId }, body: { baseUrl: model.baseUrl } });
    const answered = await clientOf(tasks.asking).send("Oban", { taskId: tasks.asking.task.id });
    expect(answerOf(answered)).toBe("You said: Oban");

    await api.decideApproval({ params: tasks.approving.task, body: { callId: "pay", approved: true } });
    expect(costOf(await reach(tasks.approving, "COMPLETED"))).toBe(200);
    expect(await checkBooks(berth.services.db)).toEqual([]);
  });

  test("counts what a key spent before the upgrade against its budget, in any month", async () => {
    const params = { id: (await api.getTask({ params: tasks.ended.task })).keyId };
    const { spentMicroUsd, heldMicroUsd } = await api.getKey({ params });
    expect(spentMicroUsd).toBeGreaterThan(0);
    await api.updateKey({ params, body: { budgetMicroUsd: spentMicroUsd + heldMicroUsd } });
    await setMonth(berth.services, "2100-01");
    expect((await clientOf(tasks.ended).send("More")).status.state).toBe("TASK_STATE_REJECTED");
  });
});

test("a replica writes nothing to a store of a newer format, be it 0.1.0 or this one", async () => {
  const settings = await oldDatabase("0.1.0", await emptyDatabase());
  const berth = await startBerth({ ...settings, BERTH_ROLE: "web" });
  const { keys, tasks } = factsOf("0.1.0", "postgres");
  const asReleased = "INSERT INTO task_events (task_id, seq, at, body) VALUES ($1, 99, now(), '{}')";
  await expect(query(settings.DATABASE_URL, asReleased, [tasks.waiting.task.id])).rejects.toThrow(/format/);

  const client = caller(keys.echo, berth.url);
  await client.start("Before");
  const [{ definition }] = await query(
    settings.DATABASE_URL,
    "SELECT pg_get_functiondef('stored_format'::regproc) AS definition",
  );
  await query(settings.DATABASE_URL, definition.replace(/= \d+ THEN/, "= 1000 THEN"));
  await expect(client.start("After")).rejects.toMatchObject({ status: 503 });
});
