import { beforeAll, describe, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { checkBooks } from "@/server/tasks/check-books";
import { fixtures, keyAt, restored, tablesIn } from "@/test/support/backups";
import { startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";

describe.each(fixtures())("the backup made by $version", (fixture) => {
  let berth;
  beforeAll(async () => {
    berth = await startBerth(await restored(fixture));
  });

  test("has a row in every table", () => {
    const tables = Object.entries(tablesIn(fixture.file));
    expect(tables.length).toBeGreaterThan(20);
    expect(tables.filter(([, rows]) => rows.length === 0)).toEqual([]);
  });

  test("its Card URL still serves, and its key reads its old tasks", async () => {
    const key = keyAt(berth.url, fixture.echo);
    expect((await (await fetch(key.cardUrl)).json()).name).toBe("Echo");
    expect(await caller(key).getTask(fixture.echo.task.id)).toEqual(fixture.echo.task);

    const paused = await caller(keyAt(berth.url, fixture.asker)).getTask(fixture.asker.pausedTaskId);
    expect(paused.status).toMatchObject({
      state: "TASK_STATE_INPUT_REQUIRED",
      message: { parts: [{ text: "Which port?" }] },
    });
  });

  test("its owner signs in, and its books carry on", async () => {
    const { email, password } = fixture.owner;
    const { token } = await createClient({ baseUrl: berth.url }).createToken({
      body: { name: "New", email, password },
    });
    await caller(keyAt(berth.url, fixture.echo)).send("Once more");

    const key = await createClient({ baseUrl: berth.url, token }).getKey({
      params: { id: fixture.echo.keyId },
    });
    const spentMicroUsd = fixture.echo.spentMicroUsd + 250;
    expect(key).toMatchObject({ budgetMicroUsd: 1_000_000, spentMicroUsd, heldMicroUsd: 0 });
    expect(await checkBooks(berth.services.db)).toEqual([]);
  });

  test("its stored credentials can be read", async () => {
    const { db, secrets } = berth.services;
    expect(secrets.open((await db.provider.findFirst()).sealedApiKey)).toBe(fixture.providerKey);
  });
});
