import { beforeAll, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { startBerth } from "@/test/support/berth";
import { factsOf, oldDatabase } from "@/test/support/old-stores";
import { createDatabase, query } from "@/test/support/postgres";

const { token, tasks } = factsOf("0.1.0", "postgres");
let api, deleted;

beforeAll(async () => {
  const settings = await oldDatabase("0.1.0", await createDatabase(process.env.TEST_POSTGRES_URL));
  // As 0.1.0's retention would have.
  [deleted] = await query(settings.DATABASE_URL, "DELETE FROM tasks WHERE parent_id IS NOT NULL RETURNING *");
  api = createClient({ baseUrl: (await startBerth(settings)).url, token });
});

test.each([
  ["which port", "asking"],
  ['"lines":["a long line', "ended"],
  ["owner to approve", "approving"],
])("search finds %j in a task that 0.1.0 stored", async (q, name) => {
  const found = async () => (await api.listTasks({ query: { q } })).items;
  await expect.poll(found, { timeout: 60_000 }).toMatchObject([{ id: tasks[name].task.id }]);
});

test("usage counts a task that 0.1.0 deleted, from its ledger rows, and no other twice", async () => {
  const day = deleted.created_at.toISOString().slice(0, 10);
  const query = { agentId: deleted.agent_id, keyId: deleted.key_id, from: day, to: day };
  const { total } = await api.getUsage({ query });
  expect(total).toMatchObject({ tasks: 1, completed: 1, costMicroUsd: Number(deleted.spent) });
  expect(total.meanLatencyMs).toBeLessThanOrEqual(deleted.status_at - deleted.created_at + 1000);
  const all = await api.getUsage({ query: { month: day.slice(0, 7) } });
  expect(all.total.tasks).toBe(Object.keys(tasks).length + 1);
});
