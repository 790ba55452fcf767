import { describe, expect, test } from "vitest";
import { newToken } from "@/server/core/secrets";
import { eventually, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import { openStreamOf, statusWith } from "@/test/support/probes";

const berth = await startBerth();
const { db } = berth.services;
const owner = await signUp(berth.url);
const agent = await owner.createAgent({ runtime: { kind: "module", name: "contract-review" } });
const issue = (overrides = {}) => owner.issueKey(agent.id, overrides);
const status = (credential, headers = {}) => statusWith(berth.url, credential, headers);
const rotate = ({ id }, body) => owner.api.rotateKey({ params: { id }, body });
const cardTokenOf = ({ cardUrl }) => cardUrl.split("/").at(-2);
const justNow = () => new Date(Date.now() - 1);

describe("a key", () => {
  test("works whatever the scheme's case and the spaces around it", async () => {
    const { key } = await issue();
    expect(await status(key, { authorization: `bEARER   ${key} ` })).toBe(200);
  });

  test("is refused with the same bytes whether it is unknown, revoked or expired", async () => {
    const [revoked, expired] = [await issue(), await issue()];
    await db.key.update({ where: { id: expired.id }, data: { expiresAt: justNow() } });
    await owner.api.revokeKey({ params: { id: revoked.id } });

    const replies = [];
    for (const key of [newToken("key"), revoked.key, expired.key, "not.a.jwt"]) {
      const response = await caller({ ...revoked, key }).post("ListTasks");
      replies.push([response.status, response.headers.get("www-authenticate"), await response.text()]);
    }
    expect(replies[0].slice(0, 2)).toEqual([401, expect.stringMatching(/^Bearer/)]);
    expect(replies).toEqual(Array(4).fill(replies[0]));
    for (const { cardUrl } of [revoked, expired]) expect((await fetch(cardUrl)).status).toBe(404);
  });

  test("is refused on the very next request after its revocation, however busy it is", async () => {
    const { id, key } = await issue();
    let busy = true;
    const load = Array.from({ length: 4 }, async () => {
      while (busy) await status(key);
    });
    expect(await status(key)).toBe(200);
    await owner.api.revokeKey({ params: { id } });
    expect(await status(key)).toBe(401);
    busy = false;
    await Promise.all(load);
  });

  test("has its last use noted, once for a minute's requests", async () => {
    const { id, key } = await issue();
    const lastUse = async () => (await owner.api.getKey({ params: { id } })).lastUsedAt;
    expect(await lastUse()).toBeNull();
    await status(key);
    const first = await eventually(lastUse);
    await status(key);
    expect(await lastUse()).toBe(first);
  });

  test("cannot be stood in for by its Card token, its id, a management token or X-Dev-User", async () => {
    const issued = await issue();
    for (const other of [cardTokenOf(issued), issued.id, owner.token]) expect(await status(other)).toBe(401);
    expect(await status(undefined, { "x-dev-user": issued.id })).toBe(401);
    expect((await fetch(issued.cardUrl, { method: "POST", body: "{}" })).status).toBe(401);
    expect((await fetch(issued.cardUrl.replace(cardTokenOf(issued), issued.key))).status).toBe(404);
  });

  test("has its Card read afresh each time, even right after a call", async () => {
    const { id, key, cardUrl } = await issue();
    const byKey = () =>
      fetch(`${berth.url}/.well-known/agent-card.json`, { headers: { authorization: `Bearer ${key}` } });
    expect([(await fetch(cardUrl)).status, (await byKey()).status, await status(key)]).toEqual([
      200, 200, 200,
    ]);
    // As another replica would do it, with no word to this one's cache.
    await db.key.update({ where: { id }, data: { revokedAt: new Date() } });
    expect([(await fetch(cardUrl)).status, (await byKey()).status]).toEqual([404, 401]);
  });
});

describe("a rotation", () => {
  test("keeps the key's tasks, and the old secret until its grace period ends", async () => {
    const old = await issue();
    const task = await caller(old).send("Hello");
    const fresh = await rotate(old, { graceSeconds: 3600 });
    expect((await caller({ ...old, key: fresh.key }).getTask(task.id)).id).toBe(task.id);
    expect(await status(old.key)).toBe(200);

    await db.key.update({ where: { id: old.id }, data: { previousSecretExpiresAt: justNow() } });
    await eventually(async () => (await status(old.key)) === 401);
    expect(await status(fresh.key)).toBe(200);
  });

  test("with no grace ends the old secret's streams, and not the new one's", async () => {
    const old = await issue();
    const stream = await openStreamOf(caller(old));
    const fresh = caller({ ...old, key: (await rotate(old, { graceSeconds: 0 })).key });
    const kept = await openStreamOf(fresh);
    expect(await status(old.key)).toBe(401);
    await expect(stream.rest).rejects.toThrow("revoked or replaced");

    await fresh.cancel(kept.task.id);
    expect((await kept.rest).at(-1).statusUpdate.status.state).toBe("TASK_STATE_CANCELED");
  });
});

describe("an open stream", () => {
  test("ends when its key is revoked, with all the others of that key and none of another", async () => {
    const [revoked, other] = [await issue(), await issue()];
    const streams = await Promise.all(Array.from({ length: 12 }, () => openStreamOf(caller(revoked))));
    const kept = await openStreamOf(caller(other));
    await owner.api.revokeKey({ params: { id: revoked.id } });
    for (const { rest } of streams) await expect(rest).rejects.toThrow("revoked");

    await caller(other).cancel(kept.task.id);
    expect((await kept.rest).at(-1).statusUpdate.status.state).toBe("TASK_STATE_CANCELED");
  });

  test("ends when its key expires", async () => {
    const issued = await issue();
    const { rest } = await openStreamOf(caller(issued));
    await db.key.update({ where: { id: issued.id }, data: { expiresAt: new Date(Date.now() + 200) } });
    await expect(rest).rejects.toThrow("expired");
  });
});

describe("the rate limit", () => {
  test("refuses with 429, Retry-After and its name, and leaves other keys alone", async () => {
    const [limited, other] = [await issue({ requestsPerMinute: 3 }), await issue({ requestsPerMinute: 3 })];
    const replies = await Promise.all(Array.from({ length: 8 }, () => caller(limited).post("ListTasks")));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 429, 429, 429, 429, 429]);

    const refusal = replies.find(({ ok }) => !ok);
    expect(Number(refusal.headers.get("retry-after"))).toSatisfy((seconds) => seconds >= 1 && seconds <= 60);
    expect((await refusal.json()).error.message).toContain("3 requests a minute (requestsPerMinute)");
    expect(await status(other.key)).toBe(200);
  });

  test("counts Card reads apart, so that a Card URL cannot use up the key's calls", async () => {
    const { key, cardUrl } = await issue({ requestsPerMinute: 1 });
    expect([(await fetch(cardUrl)).status, (await fetch(cardUrl)).status, await status(key)]).toEqual([
      200, 429, 200,
    ]);
  });
});
