import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { version } from "@/package.json";
import { createSecrets } from "@/server/core/secrets";
import { backUp, berthJson, fixtures, keyAt, restored, tablesIn } from "@/test/support/backups";
import { eventually, openTestCore, runBerth, spawnBerth, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { fullMatrix } from "@/test/support/matrix";
import { signUp } from "@/test/support/owner";
import { query } from "@/test/support/postgres";
import { newEmbeddedStore } from "@/test/support/stores";

const fixture = fixtures().at(-1);

test("help and the version exit with 0, and wrong usage with 2", async () => {
  expect(await runBerth(["--version"])).toMatchObject({ code: 0, stdout: `${version}\n` });
  expect(await runBerth(["call", "--help"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("BERTH_KEY"),
  });
  expect(await runBerth(["bakup"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Did you mean backup?"),
  });
  expect(await runBerth(["restore"])).toMatchObject({ code: 2, stderr: expect.stringContaining("'file'") });
});

test("check passes sound books, and names the key whose balance is off", async () => {
  const settings = await restored();
  expect(await runBerth(["check"], settings)).toMatchObject({ code: 0, stdout: "The books are in order.\n" });

  await query(settings.DATABASE_URL, "UPDATE balances SET spent = spent + 1 WHERE key_id = $1", [
    fixture.echo.keyId,
  ]);
  const { code, stdout } = await runBerth(["check", "--json"], settings);
  expect([code, JSON.parse(stdout)]).toEqual([
    1,
    { ok: false, breaches: [expect.stringContaining(fixture.echo.keyId)] },
  ]);
});

test("reset-password makes one up or takes one, and the old one stops working", async () => {
  const { url, settings } = await startBerth(await restored());
  const { email } = fixture.owner;
  const signsIn = (password) =>
    createClient({ baseUrl: url })
      .createToken({ body: { name: "Try", email, password } })
      .then(Boolean, () => false);

  const { password } = await berthJson(["reset-password", email.toUpperCase()], settings);
  expect([await signsIn(password), await signsIn(fixture.owner.password)]).toEqual([true, false]);

  await berthJson(["reset-password", email, "--stdin"], settings, "\ufeffa password of my own\r\n");
  expect(await signsIn("a password of my own")).toBe(true);

  const unknown = await runBerth(["reset-password", "nobody@example.test"], settings);
  expect(unknown).toMatchObject({
    code: 1,
    stderr: "berth: No account has the address nobody@example.test.\n",
  });
});

test.runIf(fullMatrix)(
  "reset-link works while Berth has the embedded store open, for whoever has its secret",
  async () => {
    const berth = await spawnBerth(await newEmbeddedStore());
    const { PORT, ...settings } = berth.settings;
    const { email } = await signUp(berth.url);
    const [made, unknown, stranger] = await Promise.all([
      runBerth(["reset-link", email.toUpperCase()], settings),
      runBerth(["reset-link", "nobody@example.test"], settings),
      runBerth(["reset-link", email], { ...settings, BERTH_SECRET: "x".repeat(32) }),
    ]);
    expect([unknown, stranger]).toMatchObject([
      { code: 1, stderr: "berth: No account has the address nobody@example.test.\n" },
      { code: 1, stderr: expect.stringContaining("BERTH_SECRET is not the secret") },
    ]);

    const [site, token] = made.stdout.split("/reset/");
    expect(site).toBe(berth.url);
    const api = createClient({ baseUrl: berth.url });
    await api.resetPassword({ body: { token, newPassword: "a fresh password" } });
    expect(
      await api.createToken({ body: { name: "Try", email, password: "a fresh password" } }),
    ).toMatchObject({ email });
    await berth.kill();
  },
);

test("rotate-signing-keys reaches a running Berth, which goes on publishing the old keys", async () => {
  const { url, settings } = await startBerth();
  const published = async () =>
    (await (await fetch(`${url}/api/a2a/jwks.json`)).json()).keys.map(({ kid }) => kid);
  const before = await published();

  await berthJson(["rotate-signing-keys"], settings);
  await eventually(async () => expect(await published()).toHaveLength(before.length * 2));
  expect(await published()).toEqual(expect.arrayContaining(before));
});

describe("rotate-secret", () => {
  const BERTH_NEW_SECRET = "another secret, which is also long enough";

  async function sealedValues(settings) {
    const rows = Object.values(tablesIn(await backUp(settings))).flat();
    const sealed = rows
      .flatMap((row) => Object.entries(JSON.parse(row)))
      .filter(([name, value]) => /^sealed_/.test(name) && value);
    return sealed.map(([, value]) => createSecrets(settings.BERTH_SECRET).open(value)).sort();
  }

  test("every sealed value opens under the new secret, and the old one is refused", async () => {
    const old = await restored();
    const before = await sealedValues(old);
    expect(await berthJson(["rotate-secret"], { ...old, BERTH_NEW_SECRET })).toEqual({
      resealed: before.length,
    });

    const rotated = { ...old, BERTH_SECRET: BERTH_NEW_SECRET };
    expect(await sealedValues(rotated)).toEqual(before);
    await expect(openTestCore(old)).rejects.toThrow("BERTH_SECRET is not the secret");
    const { url } = await startBerth(rotated);
    expect((await caller(keyAt(url, fixture.echo)).send("Still here")).status.state).toBe(
      "TASK_STATE_COMPLETED",
    );
  });

  test("it refuses a short secret, a wrong old one, and a running Berth", async () => {
    const settings = await restored();
    const refusal = async (more) => (await runBerth(["rotate-secret"], { ...settings, ...more })).stderr;
    expect(await refusal({ BERTH_NEW_SECRET: "short" })).toBe(
      "berth: BERTH_NEW_SECRET must be 32 characters or more.\n",
    );
    expect(await refusal({ BERTH_NEW_SECRET, BERTH_SECRET: "x".repeat(32) })).toContain("is not the secret");
    await startBerth(settings);
    expect(await refusal({ BERTH_NEW_SECRET })).toContain("Stop every replica first");
  });

  test.runIf(fullMatrix)("a run that was cut short after its commit is finished by the next", async () => {
    const store = await restored(fixture, await newEmbeddedStore());
    const { BERTH_DATA_DIR } = store;
    await berthJson(["rotate-secret"], { ...store, BERTH_NEW_SECRET });
    writeFileSync(join(BERTH_DATA_DIR, "secret"), fixture.secret);
    writeFileSync(join(BERTH_DATA_DIR, "secret.new"), BERTH_NEW_SECRET);

    expect(await berthJson(["rotate-secret"], { BERTH_DATA_DIR })).toEqual({ resealed: 0 });
    expect(readFileSync(join(BERTH_DATA_DIR, "secret"), "utf8")).toBe(BERTH_NEW_SECRET);
  });

  test.runIf(fullMatrix)("the embedded store's kept secret is replaced by a new one", async () => {
    const { BERTH_DATA_DIR } = await restored(fixture, await newEmbeddedStore());
    const file = join(BERTH_DATA_DIR, "secret");
    writeFileSync(file, fixture.secret);

    await berthJson(["rotate-secret"], { BERTH_DATA_DIR });
    expect(readFileSync(file, "utf8")).toMatch(/^[0-9a-f]{64}\n$/);
    expect(existsSync(`${file}.new`)).toBe(false);
    const { db, secrets } = await openTestCore({ BERTH_DATA_DIR });
    expect(secrets.open((await db.provider.findFirst()).sealedApiKey)).toBe(fixture.providerKey);
  });
});
