import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { pino } from "pino";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { openBackup } from "@/server/backup/backup-file";
import { restoreStore } from "@/server/backup/restore-store";
import { loadConfig } from "@/server/core/config";
import { openConnection } from "@/server/core/database";
import { OperatorError } from "@/server/core/errors";
import * as migrations from "@/server/core/migrate";
import { backupText, fixtures, tablesIn } from "@/test/support/backups";
import { newStore, tempDir } from "@/test/support/berth";

vi.mock("@/server/core/migrate", { spy: true });

const { file } = fixtures().at(-1);
let connection;

beforeAll(async () => {
  connection = await openConnection(loadConfig(await newStore()), pino({ level: "silent" }));
  await migrations.migrate(connection);
  await connection.exec(`
    INSERT INTO instance_values VALUES ('left-by', 'the first start');
    CREATE TABLE not_berths AS SELECT 1 AS kept`);
});
afterAll(() => connection.close());

const rows = async (sql) => (await connection.query(sql)).rows;

async function restore(bytes: Buffer) {
  const path = join(tempDir(), "given.backup");
  writeFileSync(path, bytes);
  return restoreStore(connection, await openBackup(path), () => {});
}

const whole = readFileSync(file);
const edited = (change: (text: string) => string) => gzipSync(change(backupText(file)));
const flipped = (at: number) => Buffer.from(whole.map((byte, i) => (i === at ? byte ^ 1 : byte)));

test.each([
  ["is empty", Buffer.alloc(0), /damaged/],
  ["is not gzip", Buffer.from("hello"), /not a Berth backup/],
  ["is some other gzip", gzipSync('{"hello":1}\n'), /no header/],
  ["is cut short", whole.subarray(0, whole.length - 200), /damaged/],
  ["has a changed byte", flipped(whole.length >> 1), /damaged/],
  ["has a wrong checksum", flipped(whole.length - 6), /damaged/],
  ["has lost its last line", edited((text) => text.replace(/\d+\n$/, "")), /ends early/],
  ["has lost a row", edited((text) => text.replace(/("recoveries"\n).*\n/, "$1")), /do not add up/],
  [
    "has a newer format",
    edited((text) => text.replace('"formatVersion":1', '"formatVersion":2')),
    /newer Berth/,
  ],
  [
    "has a newer schema",
    edited((text) => text.replace('"migrations":[', '$&"29990101000000_x",')),
    /newer Berth/,
  ],
])("a file that %s is refused, and the store stays as it was", async (_, bytes, message) => {
  const error = await restore(bytes).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(OperatorError);
  expect(error.message).toMatch(message);
  expect(await rows("SELECT value FROM instance_values")).toEqual([{ value: "the first start" }]);
  expect(await rows("SELECT id FROM users")).toEqual([]);
});

test("a backup from before a migration goes through it, and other people's tables are left alone", async () => {
  const next = {
    name: "29990101000000_next",
    sql: "ALTER TABLE users RENAME email TO address; UPDATE users SET address = upper(address)",
  };
  vi.mocked(migrations.readMigrations).mockResolvedValue([...(await migrations.readMigrations()), next]);

  expect(await restore(whole)).toBe(Object.values(tablesIn(file)).flat().length);
  expect(await rows("SELECT address FROM users")).toEqual([{ address: "OWNER@EXAMPLE.TEST" }]);
  expect(await rows("SELECT kept FROM not_berths")).toEqual([{ kept: 1 }]);
});

test("a store that has data is refused", async () => {
  await expect(restore(whole)).rejects.toThrow("This store has data");
});
