import { describe, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { refusal, signUp } from "@/test/support/owner";
import { openStreamOf, statusWith } from "@/test/support/probes";
import { signedIn } from "@/test/support/session";

const berth = await startBerth();
const owner = await signUp(berth.url);
const agent = await owner.createAgent({ runtime: { kind: "module", name: "contract-review" } });
const member = await owner.invite("member");
const session = await signedIn(berth.url, member);

const invite = (email?: string) => owner.api.createInvitation({ body: { role: "member", email } });
const accept = ({ token }) => session.api().acceptInvitation({ body: { token } });
const apiOf = ({ token }) => createClient({ baseUrl: berth.url, token });
const tokenBy = (maker, name) => apiOf(maker).createToken({ body: { name } });
const playground = async (api) => (await api.openPlayground({ params: agent })).token;
const statuses = (...tokens) => Promise.all(tokens.map((token) => statusWith(berth.url, token)));

describe("a playground token", () => {
  test("ends with the session or the API token that fetched it", async () => {
    const [browser, script] = [await signedIn(berth.url, member), await tokenBy(member, "Script")];
    const tokens = await Promise.all([browser.api(), apiOf(script), member.api].map(playground));
    await browser.submit("signout");
    expect(await statuses(...tokens)).toEqual([401, 200, 200]);
    await member.api.deleteToken({ params: script });
    expect(await statuses(...tokens)).toEqual([401, 401, 200]);
  });

  test("is refused once its member is only a viewer", async () => {
    const token = await playground(session.api());
    await owner.api.updateMember({ params: member, body: { role: "viewer" } });
    expect(await statuses(token)).toEqual([401]);
    await owner.api.updateMember({ params: member, body: { role: "member" } });
  });
});

describe("a removal", () => {
  test("ends the member's tokens, streams and invitations, and nobody else's, and leaves callers' keys", async () => {
    const [theirs, anybodys] = [await invite(member.email), await invite()];
    const [token, ownersToken] = [await playground(session.api()), await playground(owner.api)];
    const { key } = await member.issueKey(agent.id);
    const stream = await openStreamOf(caller({ cardUrl: "", key: token }, berth.url));

    await owner.api.removeMember({ params: member });
    expect(await statuses(token, ownersToken, key)).toEqual([401, 200, 200]);
    await expect(stream.rest).rejects.toThrow("revoked");
    expect((await refusal(session.api({ workspaceId: owner.workspaceId }).listAgents())).status).toBe(404);
    expect((await refusal(accept(theirs))).message).toContain("withdrawn");
    expect((await refusal(accept(anybodys))).message).toContain("before your membership");
    expect((await signUp(berth.url, { invitation: anybodys.token })).workspaceId).toBe(owner.workspaceId);
  });

  test("does not stand in the way of a later invitation", async () => {
    expect(await accept(await invite())).toMatchObject({ id: owner.workspaceId });
  });

  test("can take with it the invitations that anybody could accept", async () => {
    await invite();
    await invite("somebody@example.test");
    await owner.api.removeMember({ params: member, query: { withdrawOpenInvitations: "true" } });
    expect((await owner.api.listInvitations()).items).toMatchObject([{ email: "somebody@example.test" }]);
  });
});

describe("an API token that made others", () => {
  const listed = async ({ id }) => (await owner.api.listTokens()).items.find((token) => token.id === id);

  test("is rotated by making the next one, which says where it came from", async () => {
    const old = await tokenBy(owner, "Monday");
    const next = await tokenBy(old, "Tuesday");
    expect(await listed(old)).toMatchObject({ descendants: [{ id: next.id, name: "Tuesday" }] });
    const { status, headers } = await fetch(apiOf(next).urlOf("deleteToken", { params: old }), {
      method: "DELETE",
      headers: { authorization: `Bearer ${next.token}` },
    });
    expect([status, headers.get("berth-warning")]).toEqual([204, expect.stringContaining("Tuesday")]);
    expect((await apiOf(next).getMe()).id).toBe(owner.id);
    expect((await listed(next)).madeBy).toEqual({ id: old.id, name: "Monday", revoked: true });
  });

  test("is revoked with them all, even where one in between has gone", async () => {
    const [leaked, sibling] = [await tokenBy(owner, "Leaked"), await tokenBy(owner, "Sibling")];
    const between = await tokenBy(leaked, "Between");
    const hidden = await tokenBy(between, "Hidden");
    await apiOf(hidden).deleteToken({ params: between });
    const deeper = await tokenBy(hidden, "Deeper");

    await owner.api.deleteToken({ params: leaked, query: { withDescendants: "true" } });
    for (const token of [leaked, hidden, deeper])
      expect((await refusal(apiOf(token).getMe())).status).toBe(401);
    expect((await apiOf(sibling).getMe()).id).toBe(owner.id);
  });

  test("leaves none behind that it makes while it is being revoked", async () => {
    const leaked = await tokenBy(owner, "Leaked");
    const revoke = () => owner.api.deleteToken({ params: leaked, query: { withDescendants: "true" } });
    await Promise.allSettled(
      Array.from({ length: 9 }, (_, i) => (i === 3 ? revoke() : tokenBy(leaked, "Racer"))),
    );
    expect((await owner.api.listTokens()).items.map(({ name }) => name)).not.toContain("Racer");
  });
});
