import { describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { startMcpServer } from "@/test/support/mcp-server";
import { startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";

const berth = await startBerth();
const { db } = berth.services;
const owner = await signUp(berth.url, { email: "owner@example.test" });
const { api, workspaceId } = owner;

/** Oldest first, without the owner's address in front. */
const said = async (query) =>
  (await api.listAudit({ query })).items
    .map(({ summary }) => summary.replace(`${owner.email} `, ""))
    .reverse();

test("changes to the team say whom they were about, with old and new values", async () => {
  await api.renameWorkspace({ body: { name: "Harbour" } });
  const { token } = await api.createInvitation({ body: { role: "viewer" } });
  const guest = await signUp(berth.url, { email: "guest@example.test", invitation: token });
  await api.updateMember({ params: guest, body: { role: "owner" } });
  await guest.api.createInvitation({ body: { role: "owner", email: "friend@example.test" } });
  const made = await guest.api.createToken({ body: { name: "Deploys" } });
  await api.deleteToken({ params: made });
  await api.removeMember({ params: guest });

  expect(await said({ limit: 10 })).toEqual([
    "renamed the workspace from “owner's workspace” to “Harbour”.",
    "invited anybody with the link as a viewer.",
    "guest@example.test joined as a viewer.",
    "guest@example.test created the API token “tests”.",
    "changed the role of guest@example.test from viewer to owner.",
    "guest@example.test invited friend@example.test as an owner.",
    "guest@example.test created the API token “Deploys”, using the token “tests”.",
    "revoked the API token “Deploys” of guest@example.test.",
    "withdrew the invitation for friend@example.test as an owner.",
    "removed guest@example.test (owner).",
  ]);
});

test("a decision and a cancel name the tool, the task, its agent and its key", async () => {
  const model = await startModelServer(() => ({ toolCalls: [{ name: "add", input: { a: 1, b: 2 } }] }));
  const provider = await api.createProvider({
    body: { name: "Local", kind: "openai-compatible", baseUrl: model.baseUrl },
  });
  const server = await api.createMcpServer({ body: { name: "Sums", url: (await startMcpServer()).url } });
  const tools = [{ serverId: server.id, name: "add", needsApproval: true }];
  const agent = await owner.createAgent({
    name: "Clerk",
    runtime: { kind: "model", providerId: provider.id, model: "m", tools },
  });
  const task = await caller(await owner.issueKey(agent.id, { name: "Shop" })).send("Add them");
  const { callId } = (await api.getTask({ params: task })).awaitedCall;
  await api.decideApproval({ params: task, body: { callId, approved: false, reason: "Not today" } });
  await api.cancelTask({ params: task });

  const which = `task ${task.id.slice(-8)} of the agent “Clerk”, sent with the key “Shop”`;
  expect(await said({ targetId: task.id })).toEqual([
    `denied a call of “add” in ${which}: “Not today”.`,
    `canceled ${which}.`,
  ]);
});

test("a withdrawal that 0.1.0 recorded bare says whose invitation it was", async () => {
  const { id } = await api.createInvitation({ body: { role: "member", email: "early@example.test" } });
  await db.auditEntry.create({
    data: { workspaceId, actorEmail: owner.email, action: "invitation.delete", targetId: id },
  });
  expect(await said({ limit: 1 })).toEqual(["withdrew the invitation for early@example.test as a member."]);
});

describe("the log is filtered", () => {
  test("by who, by action or noun, and by time", async () => {
    expect(await said({ actor: " Guest@Example.test", action: "token" })).toHaveLength(2);
    expect(await said({ action: "MEMBER.remove" })).toEqual(["removed guest@example.test (owner)."]);
    const [entry] = (await api.listAudit({ query: { action: "member.remove" } })).items;
    expect(await said({ action: "member", from: entry.createdAt })).toHaveLength(1);
    expect(await said({ action: "member", to: entry.createdAt })).toHaveLength(2);
    expect((await refusal(api.listAudit({ query: { action: "%" } }))).fields).toEqual(["action"]);
  });

  test("by the words of its sentences, page by page and however far back", async () => {
    const filler = { workspaceId, actorEmail: owner.email, action: "password.change" };
    await db.auditEntry.createMany({ data: Array(1100).fill(filler) });
    const query = { q: "  WITHDREW invitation ", limit: 1 };
    const first = await api.listAudit({ query });
    const second = await api.listAudit({ query: { ...query, cursor: first.nextCursor } });
    expect([first, second]).toMatchObject([
      { items: [{ summary: expect.stringContaining("early@") }] },
      { items: [{ summary: expect.stringContaining("friend@") }], nextCursor: null },
    ]);
    for (const q of ["%", "\u0000", "changes"]) expect(await said({ q })).toEqual([]);
  });
});
