import { beforeAll, describe, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { checkBooks } from "@/server/tasks/check-books";
import { eventually, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { gate, startModelServer } from "@/test/support/model-server";
import { newEmail, password, refusal, signUp } from "@/test/support/owner";
import { newSession, signedIn } from "@/test/support/session";

let berth, stranger, owner;

beforeAll(async () => {
  berth = await startBerth();
  stranger = createClient({ baseUrl: berth.url });
  owner = await signUp(berth.url);
});

const invite = (body) => owner.api.createInvitation({ body });
const join = (invitation, email = newEmail()) => stranger.signUp({ body: { email, password, invitation } });

describe("an invitation", () => {
  test("says what it offers, and lets in one of those who race for it", async () => {
    const { token, url } = await invite({ role: "viewer" });
    expect(url).toBe(`${berth.url}/invite/${token}`);
    const { workspace } = await owner.api.getMe();
    expect(await stranger.previewInvitation({ body: { token } })).toMatchObject({
      role: "viewer",
      workspaceName: workspace.name,
    });

    const before = await berth.services.db.user.count();
    const results = await Promise.allSettled([join(token), join(token)]);
    expect(results.flatMap((result) => result.value?.workspaceId ?? [])).toEqual([owner.workspaceId]);
    expect(await berth.services.db.user.count()).toBe(before + 1);
  });

  test("leads to the name for this machine that its maker is signed in at", async () => {
    const twin = berth.url.replace("127.0.0.1", "localhost");
    const { url } = await owner.at(twin).api.createInvitation({ body: { role: "viewer" } });
    expect(new URL(url).origin).toBe(twin);
    await join(url.split("/").at(-1));
  });

  test("for one address refuses any other, and is still good afterwards", async () => {
    const email = newEmail();
    const { token } = await invite({ role: "member", email: email.toUpperCase() });
    expect(await refusal(join(token))).toMatchObject({ status: 400, fields: ["email"] });
    expect(await join(token, email)).toMatchObject({ workspaceId: owner.workspaceId });
  });

  test("is useless once withdrawn or expired", async () => {
    const [withdrawn, expired] = [await invite({ role: "owner" }), await invite({ role: "owner" })];
    await owner.api.deleteInvitation({ params: withdrawn });
    await berth.services.db.invitation.update({
      where: { id: expired.id },
      data: { expiresAt: new Date(0) },
    });
    for (const { token } of [withdrawn, expired])
      expect(await refusal(join(token))).toMatchObject({ status: 404 });
    expect((await owner.api.listInvitations()).items).toEqual([]);
  });

  test("is withdrawn when its maker stops being an owner", async () => {
    const other = await owner.invite("owner");
    const { token } = await other.api.createInvitation({ body: { role: "owner" } });
    await owner.api.updateMember({ params: other, body: { role: "member" } });
    expect(await refusal(join(token))).toMatchObject({ status: 404 });
  });

  test("takes an existing account into the workspace, and changes no member's role", async () => {
    const { token } = await invite({ role: "viewer" });
    expect(await refusal(owner.api.acceptInvitation({ body: { token } }))).toMatchObject({ status: 409 });

    const session = newSession(berth.url);
    await session.signIn(await signUp(berth.url));
    await session.api().acceptInvitation({ body: { token } });
    const me = await session.api().getMe();
    expect(me.workspace).toMatchObject({ id: owner.workspaceId, role: "viewer" });
    expect(me.workspaces).toHaveLength(2);
  });
});

describe("members", () => {
  test("a change of role, and a removal, hold at once for the member's token", async () => {
    const member = await owner.invite("member");
    await member.createAgent();
    expect((await member.api.listTokens()).items.map(({ email }) => email)).toEqual([member.email]);

    await owner.api.updateMember({ params: member, body: { role: "Viewer" } });
    expect(await refusal(member.createAgent())).toMatchObject({ status: 403 });
    await owner.api.removeMember({ params: member });
    expect(await refusal(member.api.listAgents())).toMatchObject({ status: 401 });
    expect((await owner.api.listMembers()).items.map(({ id }) => id)).not.toContain(member.id);

    const { items } = await owner.api.listAudit({ query: { limit: 3 } });
    expect(items.map(({ actorEmail, action }) => [actorEmail, action])).toEqual([
      [owner.email, "member.remove"],
      [owner.email, "member.update"],
      [member.email, "agent.create"],
    ]);
  });

  test("the last owner can neither step down nor leave, and the refusal is not audited", async () => {
    const before = await owner.api.listAudit();
    expect(await refusal(owner.api.updateMember({ params: owner, body: { role: "member" } }))).toMatchObject({
      status: 409,
    });
    expect(await refusal(owner.api.leaveWorkspace())).toMatchObject({ status: 409 });
    expect(await owner.api.listAudit()).toEqual(before);
  });

  test("of two owners who leave at once, one stays", async () => {
    const first = await signUp(berth.url);
    const second = await first.invite("owner");
    await Promise.allSettled([first.api.leaveWorkspace(), second.api.leaveWorkspace()]);
    expect(await berth.services.db.membership.count({ where: { workspaceId: first.workspaceId } })).toBe(1);
  });
});

test("a task, an agent and a key are found in another of the account's workspaces, but not by a token", async () => {
  const agent = await owner.createAgent();
  const key = await owner.issueKey(agent.id);
  const task = await caller(key).send("Hello");
  const guest = await signUp(berth.url);
  const api = (await signedIn(berth.url, guest)).api({ workspaceId: guest.workspaceId });
  expect(await refusal(api.locate({ params: task }))).toMatchObject({ status: 404 });

  await api.acceptInvitation({ body: await invite({ role: "viewer" }) });
  for (const params of [task, agent, key]) expect((await api.locate({ params })).id).toBe(owner.workspaceId);
  expect(await refusal(guest.api.locate({ params: task }))).toMatchObject({ status: 404 });
});

test("deleting a workspace says what will go, stops its work, and leaves nothing of it", async () => {
  const model = await startModelServer(() => ({ text: ["Thinking", gate()] }));
  const leaver = await signUp(berth.url);
  const provider = await leaver.api.createProvider({
    body: { name: "Local", kind: "openai-compatible", baseUrl: model.baseUrl },
  });
  const slow = await leaver.createAgent({
    runtime: { kind: "model", providerId: provider.id, model: "scripted" },
  });
  const key = await leaver.issueKey((await leaver.createAgent({ priceMicroUsd: { perTask: 5 } })).id);
  await caller(key).send("Hello");
  await caller(await leaver.issueKey(slow.id)).start("Take your time");
  await eventually(() => model.requests.length === 1);

  expect(await leaver.api.previewWorkspaceDeletion()).toEqual({
    members: 1,
    agents: 2,
    providers: 1,
    mcpServers: 0,
    activeKeys: 2,
    tasks: 2,
    openTasks: 1,
    ledgerEntries: 2,
  });
  expect(await refusal(leaver.api.deleteWorkspace({ query: { name: "Another" } }))).toMatchObject({
    fields: ["name"],
  });
  await leaver.api.deleteWorkspace({ query: (await leaver.api.getMe()).workspace });

  await eventually(() => model.requests[0].aborted);
  expect((await fetch(key.cardUrl)).status).toBe(404);
  const { db } = berth.services;
  for (const table of [db.task, db.key, db.ledgerEntry, db.auditEntry]) {
    expect(await table.count({ where: { workspaceId: leaver.workspaceId } })).toBe(0);
  }
  expect(await checkBooks(db)).toEqual([]);

  const session = newSession(berth.url);
  await session.signIn(leaver);
  expect(await session.api().getMe()).toMatchObject({ workspace: null, workspaces: [] });
  await session.api().createWorkspace({ body: { name: "Afresh" } });
  expect((await session.api().listAgents()).items).toEqual([]);
});
