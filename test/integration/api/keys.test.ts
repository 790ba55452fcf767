import { beforeAll, describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { refusal, signUp } from "@/test/support/owner";

let berth, admin, member;

beforeAll(async () => {
  berth = await startBerth({ BERTH_ALLOW_NETWORKS: "", BERTH_REQUESTS_PER_MINUTE: 1234 });
  admin = await signUp(berth.url);
  member = await admin.invite("member");
});

describe("a key", () => {
  let agent;
  beforeAll(async () => {
    const skills = [
      { id: "read", name: "Read" },
      { id: "write", name: "Write" },
    ];
    agent = await admin.createAgent({ priceMicroUsd: { perTask: 100 }, skills });
  });
  const statusFor = async (key) => (await caller(key).post("ListTasks", {})).status;

  test("takes the instance's rate unless it is given one, or none", async () => {
    const rateOf = async (requestsPerMinute) =>
      (await admin.issueKey(agent.id, { requestsPerMinute })).requestsPerMinute;
    expect([await rateOf(undefined), await rateOf(5), await rateOf(null)]).toEqual([1234, 5, null]);
  });

  test("shows its secrets once", async () => {
    const { id, key, cardUrl, webhookSecret } = await admin.issueKey(agent.id);
    const later = JSON.stringify([
      await admin.api.getKey({ params: { id } }),
      await admin.api.listAgentKeys({ params: agent }),
      await admin.api.listAudit(),
    ]);
    for (const secret of [key, cardUrl.split("/").at(-2), webhookSecret, "Hash"])
      expect(later).not.toContain(secret);
  });

  test("has a budget that can be raised or lifted, but not set below what is spent", async () => {
    const key = await admin.issueKey(agent.id, { budgetMicroUsd: 150 });
    const setBudget = (budgetMicroUsd) =>
      admin.api.updateKey({ params: key, body: { name: "Changed", budgetMicroUsd } });
    const send = async () => (await caller(key).send("Hi")).status.state;
    expect([await send(), await send()]).toEqual(["TASK_STATE_COMPLETED", "TASK_STATE_REJECTED"]);

    expect(await refusal(setBudget(99))).toMatchObject({ fields: ["budgetMicroUsd"] });
    expect(await admin.api.getKey({ params: key })).toMatchObject({ name: "Caller", budgetMicroUsd: 150 });
    await setBudget(200);
    expect(await send()).toBe("TASK_STATE_COMPLETED");
    expect(await setBudget(null)).toMatchObject({
      budgetMicroUsd: null,
      spentMicroUsd: 200,
      heldMicroUsd: 0,
    });
  });

  test("is limited only to skills that its agent has", async () => {
    expect(await refusal(admin.issueKey(agent.id, { skillIds: ["read", "fly"] }))).toMatchObject({
      fields: ["skillIds[1]"],
    });
    const key = await admin.issueKey(agent.id, { skillIds: ["read"] });
    expect((await admin.api.getKeyCard({ params: key })).skills).toMatchObject([{ id: "read" }]);
  });

  test("expires at a time in the future, and can be given more", async () => {
    for (const expiresAt of ["2001-01-01T00:00:00Z", "2999-01-01", "9999-12-31T23:59:59-12:00"]) {
      expect(await refusal(admin.issueKey(agent.id, { expiresAt }))).toMatchObject({ fields: ["expiresAt"] });
    }
    const key = await admin.issueKey(agent.id, { expiresAt: "2999-01-01T02:00:00+02:00" });
    expect(key.expiresAt).toBe("2999-01-01T00:00:00.000Z");
    await berth.services.db.key.update({ where: { id: key.id }, data: { expiresAt: new Date(0) } });
    expect([(await admin.api.getKey({ params: key })).status, await statusFor(key)]).toEqual([
      "expired",
      401,
    ]);
    await admin.api.updateKey({ params: key, body: { expiresAt: null } });
    expect(await statusFor(key)).toBe(200);
  });

  test("keeps its tasks through a rotation, and its old secret for the grace period alone", async () => {
    const first = await admin.issueKey(agent.id);
    const task = await caller(first).send("Hi");
    const second = { ...first, key: (await admin.api.rotateKey({ params: first })).key };
    expect([await statusFor(first), (await caller(second).getTask(task.id)).id]).toEqual([200, task.id]);

    const third = await admin.api.rotateKey({ params: first, body: { graceSeconds: 0, newCardUrl: true } });
    expect([await statusFor(first), await statusFor(second), await statusFor(third)]).toEqual([
      401, 401, 200,
    ]);
    expect([(await fetch(first.cardUrl)).status, (await fetch(third.cardUrl)).status]).toEqual([404, 200]);
  });

  test("is revoked at once, with its Card URL, and for good", async () => {
    const key = await admin.issueKey(agent.id);
    expect(await statusFor(key)).toBe(200);
    const revoked = await admin.api.revokeKey({ params: key });
    expect([revoked.status, await statusFor(key), (await fetch(key.cardUrl)).status]).toEqual([
      "revoked",
      401,
      404,
    ]);
    expect(await admin.api.revokeKey({ params: key })).toEqual(revoked);
    expect(await refusal(admin.api.rotateKey({ params: key }))).toMatchObject({ status: 409 });
  });

  test("keeps its audience, but not the admin's trust, when its issuer's URL changes", async () => {
    const key = await admin.issueKey(agent.id);
    const trust = (owner, jwksUrl) =>
      owner.api.trustIssuer({ params: key, body: { issuer: "idp", jwksUrl } });
    const isTrusted = async () =>
      (await berth.services.db.trustedIssuer.findUnique({ where: { keyId: key.id } })).trusted;
    const { audience } = (await trust(admin, `${berth.url}/one`)).trustedIssuer;
    expect(await isTrusted()).toBe(true);
    expect((await trust(member, `${berth.url}/two`)).trustedIssuer).toMatchObject({ audience });
    expect(await isTrusted()).toBe(false);
    expect(await member.api.distrustIssuer({ params: key })).toMatchObject({ trustedIssuer: null });
  });

  test("is listed page by page, newest first", async () => {
    const { id } = await admin.createAgent();
    for (const name of ["a", "b", "c", "d"]) await admin.issueKey(id, { name });
    const first = await admin.api.listKeys({ query: { agentId: id, limit: 2 } });
    const second = await admin.api.listKeys({ query: { agentId: id, limit: 2, cursor: first.nextCursor } });
    expect([...first.items, ...second.items].map(({ name }) => name)).toEqual(["d", "c", "b", "a"]);
    expect(second.nextCursor).toBeNull();
    expect(await refusal(admin.api.listKeys({ query: { cursor: "page 2" } }))).toMatchObject({
      fields: ["cursor"],
    });
  });
});

test("the admin rotates the signing keys", async () => {
  const before = await admin.api.listSigningKeys();
  await admin.api.rotateSigningKeys();
  const retired = (await admin.api.listSigningKeys()).items.filter(({ retiredAt }) => retiredAt);
  expect(retired.map(({ id }) => id).sort()).toEqual(before.items.map(({ id }) => id).sort());
});
