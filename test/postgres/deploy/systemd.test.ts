import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serverBundle } from "@/scripts/lib/build.mjs";
import { tablesIn } from "@/test/support/backups";
import { launch, newStore, openTestCore, runBerth, tempDir } from "@/test/support/berth";

const unit = readFileSync("deploy/berth.service", "utf8");
const inUnit = (start: string) => new RegExp(`^${start}(.*)`, "m").exec(unit)[1];

test("the manual's backup command finds the store that the unit uses", async () => {
  const store = await newStore();
  await openTestCore(store);
  const [folder, state] = [tempDir(), tempDir()];
  symlinkSync(serverBundle, join(folder, "berth"));
  writeFileSync(
    join(folder, "berth.env"),
    `\uFEFFDATABASE_URL=${store.DATABASE_URL}?sslmode=disable&connect_timeout=30\r\n# Keep it safe.\r\nBERTH_SECRET="${store.BERTH_SECRET}"\r\n`,
  );

  const [command] = /^sudo .* berth backup .*/m.exec(readFileSync("docs/operating.md", "utf8"));
  expect(command).toContain(`sudo -u ${inUnit("User=")} env ${inUnit("Environment=")} `);
  const here = command
    .replace(/^sudo -u \w+/, "")
    .replaceAll(inUnit("Environment=BERTH_DATA_DIR="), state)
    .replace(inUnit("EnvironmentFile=-"), join(folder, "berth.env"));
  const shell = launch("sh", ["-ec", here], { PATH: `${folder}:${process.env.PATH}` }, folder);
  expect((await shell.exited).code, shell.output()).toBe(0);
  expect(tablesIn(join(state, "berth.backup")).instance_values.join()).toContain("secret-check");
});

test("a settings file that cannot be read stops the command with one line", async () => {
  const { code, stderr } = await runBerth(["check", "--settings", join(tempDir(), "missing.env")]);
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/^berth: Cannot read .*missing\.env: ENOENT.*\n$/),
  ]);
});
