import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { backUp, berthJson, fixtures, keyAt, restored, tablesIn } from "@/test/support/backups";
import { newStore, runBerth, startBerth, tempDir } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { fullMatrix } from "@/test/support/matrix";
import { query } from "@/test/support/postgres";
import { newEmbeddedStore } from "@/test/support/stores";

const fixture = fixtures().at(-1);

test("an embedded store moves to PostgreSQL row for row, and the old key reads its old task", async () => {
  const embedded = await restored(fixture, await newEmbeddedStore());
  const file = await backUp(embedded);
  expect(statSync(file).mode & 0o077).toBe(0);

  const postgres = await restored({ ...fixture, file });
  expect(tablesIn(await backUp(postgres))).toEqual(tablesIn(file));

  const { url } = await startBerth(postgres);
  expect(await caller(keyAt(url, fixture.echo)).getTask(fixture.echo.task.id)).toEqual(fixture.echo.task);
});

test.runIf(fullMatrix)("a backup made under load has books that are in order", async () => {
  const { url, settings } = await startBerth(await restored());
  const echo = caller(keyAt(url, fixture.echo));
  let busy = true;
  const load = Array.from({ length: 2 }, async () => {
    while (busy) await echo.send("More");
  });
  const file = await backUp(settings).finally(() => (busy = false));
  await Promise.all(load);

  expect(tablesIn(file).tasks.length).toBeGreaterThan(tablesIn(fixture.file).tasks.length);
  expect(await berthJson(["check"], await restored({ ...fixture, file }))).toEqual({
    ok: true,
    breaches: [],
  });
});

test.runIf(fullMatrix)("backup and restore carry more than their heap holds", async () => {
  const source = await restored();
  await query(
    source.DATABASE_URL,
    `INSERT INTO instance_values SELECT 'large ' || n, repeat(md5(n::text), 65536) FROM generate_series(1, 100) n`,
  );
  const capped = { NODE_OPTIONS: "--max-old-space-size=96" };
  const file = await backUp({ ...source, ...capped });
  const target = await restored({ ...fixture, file }, { ...(await newStore()), ...capped });

  const size = "SELECT sum(octet_length(value))::int AS bytes FROM instance_values WHERE name LIKE 'large %'";
  expect(await query(target.DATABASE_URL, size)).toEqual([{ bytes: 200 * 2 ** 20 }]);
});

test("restore refuses the wrong secret before it makes a store", async () => {
  const folder = join(tempDir(), "new");
  for (const BERTH_SECRET of [randomBytes(32).toString("hex"), undefined]) {
    const { code, stderr } = await runBerth(["restore", fixture.file], {
      BERTH_DATA_DIR: folder,
      BERTH_SECRET,
    });
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^berth: Set BERTH_SECRET to the secret that .*\n$/),
    ]);
  }
  expect(existsSync(folder)).toBe(false);
});

test("restore refuses an empty database while Berth runs on it, and takes it afterwards", async () => {
  const { settings, stop } = await startBerth();
  const refused = await runBerth(["restore", fixture.file], { ...settings, BERTH_SECRET: fixture.secret });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("Stop every replica first") });

  await stop();
  expect(
    await query((await restored(fixture, settings)).DATABASE_URL, "SELECT email FROM users"),
  ).toHaveLength(1);
});

test.runIf(fullMatrix)(
  "backup replaces a file only when told to, and leaves none when it fails",
  async () => {
    const settings = await restored();
    const folder = tempDir();
    const file = join(folder, "precious");
    writeFileSync(file, "precious");

    expect(await runBerth(["backup", file], settings)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--force"),
    });
    expect((await runBerth(["backup", folder, "--force"], settings)).stderr).toContain("is not a file");
    const nowhere = await runBerth(["backup", join(folder, "no/such/folder")], settings);
    expect(nowhere).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^berth: Cannot write .*ENOENT.*\n$/),
    });
    const noStore = await runBerth(["backup", join(folder, "other")], {
      BERTH_DATA_DIR: join(folder, "typo"),
    });
    expect(noStore).toMatchObject({ code: 1, stderr: expect.stringContaining("There is no store in") });
    expect([readdirSync(folder), readFileSync(file, "utf8")]).toEqual([["precious"], "precious"]);

    await berthJson(["backup", file, "--force"], settings);
    expect(tablesIn(file).users).toHaveLength(1);
  },
);
