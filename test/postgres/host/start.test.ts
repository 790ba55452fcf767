import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  eventually,
  freePort,
  openTestCore,
  runBerth,
  spawnBerth,
  startBerth,
  tempDir,
} from "@/test/support/berth";
import { signUp } from "@/test/support/owner";
import { query } from "@/test/support/postgres";
import { newEmbeddedStore, newStore, testSecret } from "@/test/support/stores";

async function expectRefusal(settings, cause: RegExp) {
  const { code, stdout, stderr } = await runBerth(["start"], {
    BERTH_DASHBOARD: "off",
    PORT: await freePort(),
    ...settings,
  });
  expect({ code, stdout, lines: stderr.split("\n") }).toEqual({
    code: 1,
    stdout: "",
    lines: [expect.stringMatching(cause), ""],
  });
}

test("a bad setting stops the start with one line", () =>
  expectRefusal({ PORT: "eighty" }, /^berth: PORT must be a whole number from 1 to 65535\.$/));

test("so does a taken port", async () => {
  const { settings } = await startBerth();
  await expectRefusal(settings, /^berth: Port \d+ is taken/);
  await expectRefusal(
    { ...settings, PORT: await freePort(), BERTH_GRPC_PORT: settings.PORT },
    /BERTH_GRPC_PORT/,
  );
});

test("so does an unreachable database, without its password", async () => {
  const DATABASE_URL = `postgresql://berth:hunter2@127.0.0.1:${await freePort()}/berth`;
  await expectRefusal(
    { DATABASE_URL, BERTH_SECRET: testSecret },
    /^berth: Cannot use the database at 127(?!.*hunter2).*ECONNREFUSED/,
  );
});

test("so does a database user who may not create tables", async () => {
  const store = await newStore();
  const url = new URL(store.DATABASE_URL);
  url.username = `guest_of_${url.pathname.slice(1)}`;
  await query(
    store.DATABASE_URL,
    `CREATE ROLE ${url.username} LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC`,
  );
  await expectRefusal(
    { ...store, DATABASE_URL: url.href },
    /^berth: The database refused: permission denied/,
  );
});

test("so does a data folder that is in use, or is a file", async () => {
  const store = await newEmbeddedStore();
  await openTestCore(store);
  await expectRefusal(store, /^berth: The data folder .* is in use by another Berth/);

  const file = join(tempDir(), "file");
  writeFileSync(file, "");
  await expectRefusal({ BERTH_DATA_DIR: file }, /^berth: Cannot use .* as BERTH_DATA_DIR/);
});

test("so does a database that a newer Berth has migrated", async () => {
  const store = await newStore();
  await (await openTestCore(store)).close();
  await query(
    store.DATABASE_URL,
    "INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at) VALUES ('x', '', '29990101000000_next', now())",
  );
  await expectRefusal(store, /^berth: A newer Berth has migrated this database \(29990101000000_next\)/);
});

test("where sign-up is by invitation, the start prints a link that makes the first account", async () => {
  const berth = await spawnBerth({ BERTH_SIGNUP: "invite", BERTH_LOG_LEVEL: "silent" });
  const [link] = await eventually(() => /http\S+setup=\S+/.exec(berth.output()));
  await expect(signUp(berth.url)).rejects.toThrow("set-up link");
  expect((await signUp(berth.url, { setup: new URL(link).searchParams.get("setup") })).isAdmin).toBe(true);
});
