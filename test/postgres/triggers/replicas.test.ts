import { expect, test } from "vitest";
import { eventually, openTestCore, spawnBerth, startBerth } from "@/test/support/berth";
import { signUp } from "@/test/support/owner";

test("a schedule on three replicas, with kills, makes one task for each time, and one for an outage", async () => {
  const first = await spawnBerth();
  const settings = { ...first.settings, PORT: undefined };
  const [second, third, { db }] = await Promise.all([
    spawnBerth(settings),
    spawnBerth(settings),
    openTestCore(settings),
  ]);
  const owner = await signUp(third.url);
  const { id, keyId } = await owner.api.createTrigger({
    params: await owner.createAgent(),
    body: { name: "Each second", kind: "schedule", cron: "* * * * * *", message: "Tick", overlap: "allow" },
  });
  const times = async () =>
    (await db.triggerRun.findMany({ orderBy: { scheduledFor: "asc" } })).map((run) =>
      run.scheduledFor.getTime(),
    );
  async function moreRuns(count) {
    const before = await db.triggerRun.count();
    await eventually(async () => (await db.triggerRun.count()) >= before + count);
  }

  /** Holds the schedule until all who are alive have stored a task for the same time, or wait to, and kills one. */
  const killMidFiring = (victim, alive) =>
    db.$transaction(
      async (tx) => {
        await tx.$executeRaw`SELECT FROM triggers FOR UPDATE`;
        await eventually(async () => {
          const waiting = await db.$queryRaw`
            SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
          return waiting.length >= alive;
        });
        await victim.kill("SIGKILL");
      },
      { timeout: 90_000 },
    );

  await moreRuns(2);
  await killMidFiring(first, 3);
  await moreRuns(2);
  await killMidFiring(second, 2);
  await moreRuns(2);
  await third.kill();
  const fired = await times();
  expect(fired).toEqual(fired.map((_, index) => fired[0] + index * 1000));
  expect(await db.task.count({ where: { keyId } })).toBe(fired.length);

  // As if all had been down for the ten seconds before the first run too.
  const missed = fired[0] - 10_000;
  await db.trigger.update({ where: { id }, data: { nextRunAt: new Date(missed) } });
  await startBerth(settings);
  await moreRuns(2);
  expect((await times()).filter((at) => at <= fired.at(-1))).toEqual([missed, ...fired]);
});
