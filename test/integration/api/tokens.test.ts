import { beforeAll, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { startBerth } from "@/test/support/berth";
import { signUp } from "@/test/support/owner";

let berth, owner;

beforeAll(async () => {
  berth = await startBerth();
  owner = await signUp(berth.url);
});

async function make(body, { api } = owner) {
  const made = await api.createToken({ body: { name: "CI", ...body } });
  return { ...made, api: createClient({ baseUrl: berth.url, token: made.token }) };
}

const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
const refused = (call, status, message) => expect(call).rejects.toMatchObject({ status, message });
const matching = (pattern) => expect.stringMatching(pattern);
const echo = { name: "Echo", description: "", runtime: { kind: "module", name: "echo" } };

test("a token with a role does no more than that role, though its maker is the admin", async () => {
  const [viewer, member] = [await make({ role: " Viewer" }), await make({ role: "member" })];
  const agent = await member.api.createAgent({ body: echo });
  expect((await viewer.api.getAgent({ params: agent })).name).toBe("Echo");
  await refused(viewer.api.createAgent({ body: echo }), 403, matching(/this token's is viewer/));
  await refused(member.api.listAudit(), 403, matching(/takes the role owner/));
  await refused(member.api.listSigningKeys(), 403, matching(/admin/));
  await refused(member.api.createWorkspace({ body: { name: "Mine" } }), 403, matching(/change its account/));
  await refused(member.api.leaveWorkspace(), 403, matching(/change its account/));
});

test("a token with a role sees and revokes only its own line", async () => {
  const [ci, other] = [await make({ role: "member" }), await make({})];
  const next = await make({}, ci);
  expect((await ci.api.listTokens()).items.map(({ id }) => id)).toEqual([next.id, ci.id]);
  await refused(ci.api.deleteToken({ params: other }), 404, matching(/no such token/));
});

test("a token makes none that does more or lasts longer than itself", async () => {
  const limits = { role: "member", expiresAt: inHours(2) };
  const ci = await make(limits);
  expect(await make({ role: null, expiresAt: null }, ci)).toMatchObject(limits);
  await refused(make({ role: "owner" }, ci), 400, matching(/^role: /));
  await refused(make({ expiresAt: inHours(3) }, ci), 400, matching(/when your own token expires/));
  await refused(make({ expiresAt: inHours(-1) }), 400, matching(/in the future/));
});

test("an expired token says so, and takes its playground tokens with it", async () => {
  const ci = await make({ expiresAt: inHours(1) });
  const { token } = await ci.api.openPlayground({ params: await owner.createAgent() });
  const headers = { authorization: `Bearer ${token}`, "a2a-version": "1.0" };
  const list = async () => (await fetch(`${berth.url}/api/a2a/rest/tasks`, { headers })).status;
  expect(await list()).toBe(200);
  await berth.services.db.apiToken.update({ where: { id: ci.id }, data: { expiresAt: new Date(0) } });
  await refused(ci.api.listAgents(), 401, "The API token expired at 1970-01-01T00:00:00.000Z.");
  expect(await list()).toBe(401);
});
