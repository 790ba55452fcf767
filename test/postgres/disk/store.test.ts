// The embedded store alone, on a real file system of 100 MB.
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { isDiskFull } from "@/server/core/database-errors";
import { openEmbedded } from "@/server/core/embedded";
import { keptSecret } from "@/server/core/instance-secret";
import { onCleanUp } from "@/test/support/cleanup";
import { eventually } from "@/test/support/eventually";
import { fullMatrix } from "@/test/support/matrix";
import { canMount, megabyte, smallDisk } from "@/test/support/small-disk";

const silent = pino({ level: "silent" });
const failureOf = (work) =>
  work.then(
    () => "none",
    (error) => (isDiskFull(error) ? "disk full" : error),
  );

describe.runIf(canMount())("the embedded store on a small disk", () => {
  let disk, store;
  const sql = (text, ...values) => store.db.$queryRawUnsafe(text, ...values);
  const ids = async () => (await sql("SELECT id FROM blobs ORDER BY id")).map(({ id }) => id);
  const insert = (id, bytes) => sql("INSERT INTO blobs VALUES ($1, $2)", id, randomBytes(bytes));

  /** Stores blobs for as long as new work is taken, and gives their number. */
  async function storeUntilFull(bytes) {
    let count = 0;
    while (store.hasRoom()) await insert(count++, bytes);
    return count;
  }

  beforeAll(async () => {
    disk = await smallDisk(100);
    store = await openEmbedded(join(disk.folder, "data"), silent);
    onCleanUp(() => store.close());
    await sql("CREATE TABLE blobs (id int, bytes bytea, UNIQUE (id) DEFERRABLE INITIALLY DEFERRED)");
    await sql("ALTER TABLE blobs ALTER bytes SET STORAGE EXTERNAL");
  });

  afterEach(async () => {
    disk.empty();
    await eventually(() => sql("TRUNCATE blobs"));
    // A recovery would otherwise make the old table again.
    await sql("CHECKPOINT");
    await eventually(store.hasRoom);
  });

  test("bytes come back as they were stored", async () => {
    const bytes = new Uint8Array(randomBytes(300)).subarray(7, 250);
    await sql("INSERT INTO blobs VALUES (1, $1)", bytes);
    expect(await sql("SELECT bytes FROM blobs")).toEqual([{ bytes }]);
  });

  test("a transaction whose commit fails is not reported as done", async () => {
    const twice = store.db.$transaction((tx) => tx.$executeRaw`INSERT INTO blobs (id) VALUES (1), (1)`);
    await expect(twice).rejects.toThrow();
    expect(await ids()).toEqual([]);
  });

  test("more than the disk has room for goes through the write-ahead log without filling it", async () => {
    disk.fill(30 * megabyte);
    await store.db.$transaction(async (tx) => {
      for (let round = 0; round < 12; round++) {
        await tx.$executeRaw`SELECT pg_logical_emit_message(false, 'test', repeat('x', 4000000))`;
        expect(store.hasRoom()).toBe(true);
      }
    });
  });

  test.runIf(fullMatrix)(
    "new work stops while the disk still has room, and pages that a deletion frees count as room",
    async () => {
      const count = await storeUntilFull(megabyte / 8);
      expect(count).toBeGreaterThan(200);
      expect(disk.freeBytes()).toBeGreaterThan(8 * megabyte);
      expect(() => store.ensureRoom(0)).toThrow("disk of Berth's database is full");

      // The oldest go, as in retention, so the table's file cannot shrink.
      const size = () => sql("SELECT pg_table_size('blobs')::float8 / 1e6 AS mb").then(([{ mb }]) => mb);
      const before = await size();
      await sql("DELETE FROM blobs WHERE id < 56");
      await eventually(() => store.ensureRoom(5 * megabyte));
      expect(await size()).toBeCloseTo(before, 0);
    },
  );

  test.runIf(fullMatrix)(
    "a table that is mostly deleted gives its room back to the disk, though the disk has none to log it in",
    async () => {
      const count = await storeUntilFull(megabyte / 8);
      disk.fill();
      await sql("DELETE FROM blobs WHERE id < $1", count - 1);
      await eventually(store.hasRoom);
      expect(disk.freeBytes()).toBeGreaterThan(16 * megabyte);
      expect(await ids()).toEqual([count - 1]);
    },
  );

  test("large writes that were all let in at once cannot fill the disk between them", async () => {
    disk.fill(20 * megabyte);
    expect(() => store.ensureRoom(10 * megabyte)).toThrow("too full for this much");
    const all = Array.from({ length: 20 }, (_, id) => id);
    const failures = await Promise.all(all.map((id) => failureOf(insert(id, megabyte))));
    expect(new Set(failures)).toEqual(new Set(["none", "disk full"]));
    expect(await ids()).toEqual(all.filter((id) => failures[id] === "none"));
    expect(disk.freeBytes()).toBeGreaterThan(2 * megabyte);
  });

  test("when its log cannot be written it fails that statement, and restarts with all that was committed", async () => {
    await insert(1, 1000);
    disk.fill();
    const overflow = store.db.$transaction(async (tx) => {
      await tx.$executeRaw`INSERT INTO blobs (id) VALUES (2)`;
      await tx.$executeRaw`SELECT pg_logical_emit_message(true, 'test', repeat('x', 40000000))`;
    });
    expect(await failureOf(overflow)).toBe("disk full");
    expect(store.hasRoom()).toBe(false);
    disk.fill();
    expect(await ids()).toEqual([1]);
  });

  test("a first start on a full disk says so, and leaves no half of a store or a secret", async () => {
    // On the other disk, the open store may give up its reserve at any moment.
    const own = await smallDisk(100);
    own.fill();
    const folder = join(own.folder, "data");
    await expect(openEmbedded(folder, silent)).rejects.toThrow(`The disk of ${folder} is too full`);
    await expect(keptSecret(join(folder, "secret"))).rejects.toThrow(/Cannot write .*no space left/);
    expect(existsSync(folder) && readdirSync(folder)).toEqual([]);
  });
});
