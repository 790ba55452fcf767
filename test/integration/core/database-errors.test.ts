import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isDatabaseAway, isUniqueViolation, violates } from "@/server/core/database-errors";
import { openTestCore, tempDir } from "@/test/support/berth";
import { startPostgres } from "@/test/support/postgres";
import { testSecret } from "@/test/support/stores";

/** Gives the message of the broken check. */
async function expectErrorsToldApart({ db }) {
  await db.$executeRaw`CREATE TABLE purses (name text UNIQUE, coins int CONSTRAINT within_means CHECK (coins < 9))`;
  const insert = (name: string, coins: string) =>
    db.$executeRaw`INSERT INTO purses VALUES (${name}, ${coins}::text::int)`.catch((error) => error);
  await insert("within_means", "1");
  const errors = [
    await insert("b", "9"),
    await insert("within_means", "1"),
    await insert("c", 'constraint "within_means"'),
  ];

  expect(errors.map((error) => violates(error, "within_means"))).toEqual([true, false, false]);
  expect(errors.map((error) => violates(error, "purses_name_key"))).toEqual([false, true, false]);
  expect(errors.map(isUniqueViolation)).toEqual([false, true, false]);
  expect(errors.filter((error) => violates(error, "within") || isDatabaseAway(error))).toEqual([]);
  return errors[0].message;
}

test("a broken constraint is known by its name, and never by a row's text", async () => {
  await expectErrorsToldApart(await openTestCore());
});

const neutralLocale = "/usr/lib/locale/C.utf8";

test.runIf(process.env.TEST_STORE === "postgres" && existsSync(neutralLocale))(
  "so it is on a server that speaks German",
  async ({ skip }) => {
    // Translations are chosen by the locale's name, so any locale will do under that name.
    const LOCPATH = tempDir();
    symlinkSync(neutralLocale, join(LOCPATH, "de_DE.UTF-8"));
    chmodSync(LOCPATH, 0o755);
    const { url } = await startPostgres({ env: { LOCPATH }, settings: { lc_messages: "de_DE.UTF-8" } });
    const message = await expectErrorsToldApart(
      await openTestCore({ DATABASE_URL: url, BERTH_SECRET: testSecret }),
    );
    skip(message.includes("violates"), "This PostgreSQL was built without translations");
    expect(message).toContain("verletzt");
  },
);
