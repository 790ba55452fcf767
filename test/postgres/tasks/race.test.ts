import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkBooks } from "@/server/tasks/check-books";
import { eventually, newStore, spawnBerth, startBerth, tempDir } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";

test("three workers, started together on an empty database, race for 1,000 tasks, and each runs once", async () => {
  const tally = join(tempDir(), "tally");
  const shared = {
    ...(await newStore()),
    BERTH_MODULES_DIR: `${import.meta.dirname}/modules`,
    TALLY_FILE: tally,
  };
  const [web, ...workers] = await Promise.all([
    startBerth({ ...shared, BERTH_ROLE: "web" }),
    ...[1, 2, 3].map(() => spawnBerth({ ...shared, BERTH_ROLE: "worker", BERTH_WORKER_TURNS: 16 })),
  ]);
  const owner = await signUp(web.url);
  const agent = await owner.createAgent({
    runtime: { kind: "module", name: "tally" },
    priceMicroUsd: { perTask: 7 },
  });
  const key = await owner.issueKey(agent.id);

  // They sleep while the queue fills, so that all three go for the same tasks at the same moment.
  for (const worker of workers) await worker.kill("SIGSTOP");
  const ids = [];
  while (ids.length < 1000) {
    const started = await Promise.all(Array.from({ length: 50 }, () => caller(key).start("Go")));
    ids.push(...started.map(({ id }) => id));
  }
  for (const worker of workers) await worker.kill("SIGCONT");
  await eventually(
    async () => (await web.services.db.task.count({ where: { state: "completed" } })) === 1000,
  );

  const runs = readFileSync(tally, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  expect(runs.map(([id]) => id).sort()).toEqual(ids.sort());
  expect(new Set(runs.map(([, pid]) => pid)).size).toBe(3);
  expect(await owner.api.getKey({ params: { id: key.id } })).toMatchObject({
    spentMicroUsd: 7000,
    heldMicroUsd: 0,
  });
  expect(await checkBooks(web.services.db)).toEqual([]);
});
