/** GitHub and the dashboard's cookies, as a browser meets them through a gateway that ends TLS. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request as forward } from "node:http";
import { createServer } from "node:https";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { afterAll, describe, expect, test } from "vitest";
import { githubUrls } from "@/server/api/sign-in-github";
import { freePort, startBerth } from "@/test/support/berth";
import { newAuthority } from "@/test/support/certificates";
import { githubApp, startGithub } from "@/test/support/github";
import { newEmail, password, refusal, signUp } from "@/test/support/owner";
import { newSession, signedIn, statusOf } from "@/test/support/session";

const port = await freePort();
const site = `https://localhost:${port}`;
const berth = await startBerth({ BERTH_PUBLIC_URL: site, ...githubApp });
const github = await startGithub(`${site}/api/auth/callback/github`);

// Like nginx with no settings, it passes on neither the scheme nor the host that the browser asked for.
const authority = newAuthority();
const { cert, key } = authority.issue("localhost");
const gateway = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (request, response) => {
  const { host, ...headers } = request.headers;
  const onward = forward(berth.url + request.url, { method: request.method, headers }, (reply) =>
    reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
  );
  request.pipe(onward);
});
await once(gateway.listen(port, "localhost"), "listening");

const before = { dispatcher: getGlobalDispatcher(), urls: { ...githubUrls } };
setGlobalDispatcher(new Agent({ connect: { ca: readFileSync(authority.cert) } }));
Object.assign(githubUrls, { site: github.url, api: github.url });
afterAll(() => {
  setGlobalDispatcher(before.dispatcher);
  Object.assign(githubUrls, before.urls);
  gateway.close().closeAllConnections();
});

const owner = await signUp(site);

async function viaGithub(user, { session = newSession(site), from = "/tasks", spoil = undefined } = {}) {
  const back = github.authorize(await session.submit("signin/github", { callbackUrl: from }), user);
  if (spoil) back.searchParams.set(spoil, "another");
  const page = new URL((await session.request(back.pathname + back.search)).headers.get("location"));
  const me = await session
    .api()
    .getMe()
    .catch(() => undefined);
  return { session, page, me, error: page.searchParams.get("error") };
}

async function proofOf(user, session) {
  const { page } = await viaGithub(user, { session, from: "/settings/account" });
  expect([page.pathname, page.searchParams.get("as")]).toEqual(["/settings/account", user.email]);
  return { body: { proof: page.searchParams.get("proof") } };
}

describe("behind an HTTPS gateway", () => {
  test("every cookie is for HTTPS and this host alone, and hidden from scripts", async () => {
    const session = newSession(site);
    const first = await session.request("/api/auth/csrf");
    const body = new URLSearchParams({ ...(await first.json()), email: owner.email, password });
    const second = await session.request("/api/auth/callback/credentials", { method: "POST", body });
    const cookies = [first, second].flatMap(({ headers }) => headers.getSetCookie());

    expect(cookies.map((line) => line.split("=")[0])).toContain("__Secure-next-auth.session-token");
    for (const line of cookies) {
      expect(line).toMatch(/^__(Host|Secure)-/);
      expect(line.split("; ")).toEqual(
        expect.arrayContaining(["Path=/", "HttpOnly", "Secure", "SameSite=Lax"]),
      );
      expect(line).not.toMatch(/; Domain=/i);
    }
    expect(second.headers.get("location")).toBe(site);
    expect(second.headers.get("strict-transport-security")).toContain("max-age");
  });

  test("a session writes, counts only under its secure name, and ends at sign-out", async () => {
    const session = await signedIn(site, owner);
    const { url } = await session.api().createInvitation({ body: { role: "viewer" } });
    expect(new URL(url).origin).toBe(site);
    const plain = new Map([["next-auth.session-token", session.jar.get("__Secure-next-auth.session-token")]]);
    expect(await statusOf(newSession(site, plain))).toBe(401);

    const copy = session.copy();
    await session.submit("signout");
    expect([session.jar.has("__Secure-next-auth.session-token"), await statusOf(copy)]).toEqual([false, 401]);
  });
});

describe("signing in with GitHub", () => {
  test("makes an account from a verified private address, and finds it again by its id", async () => {
    const email = newEmail();
    const unverified = { email: "not-mine@example.test", primary: true, verified: false };
    expect(await viaGithub({ id: 1, emails: [unverified] })).toMatchObject({
      error: "NoEmail",
      me: undefined,
    });

    const { me } = await viaGithub({
      id: 1,
      emails: [unverified, { email: email.toUpperCase(), verified: true }],
    });
    expect(me).toMatchObject({ email, hasPassword: false, identities: ["github"] });
    const again = await viaGithub({ id: 1, email: newEmail() });
    expect([again.page.href, again.me.id]).toEqual([`${site}/tasks`, me.id]);
  });

  test.each(["code", "state"])("lets nobody in with another %s", async (spoil) => {
    const result = await viaGithub({ id: 2, email: newEmail() }, { spoil });
    expect(result).toMatchObject({ error: "OAuthCallback", me: undefined });
  });

  test("from the sign-in page connects nothing to the account that is open", async () => {
    const session = await signedIn(site, owner);
    expect((await viaGithub({ id: 3, email: owner.email }, { session })).error).toBe("EmailTaken");
    const email = newEmail();
    expect((await viaGithub({ id: 3, email }, { session })).me.email).toBe(email);
    expect((await owner.api.getMe()).identities).toEqual([]);
  });

  test("from the account page connects once it is confirmed, is audited, and can be undone", async () => {
    const user = { id: 4, email: owner.email };
    const session = await signedIn(site, owner);
    const proof = await proofOf(user, session);
    expect((await viaGithub(user)).error).toBe("EmailTaken");
    await session.api().connectIdentity(proof);
    const outside = await viaGithub(user);
    expect(outside.me.id).toBe(owner.id);

    const byPassword = await signedIn(site, owner);
    await session.api().disconnectIdentity({ params: { provider: "github" } });
    expect(await Promise.all([session, byPassword, outside.session].map(statusOf))).toEqual([200, 200, 401]);
    expect((await viaGithub(user)).error).toBe("EmailTaken");
    const { items } = await owner.api.listAudit({ query: { action: "identity" } });
    expect(items.map(({ summary }) => summary)).toEqual([
      `${owner.email} disconnected GitHub from their account.`,
      `${owner.email} connected GitHub (${owner.email}) to their account.`,
    ]);
  });

  test("is not taken from another account, nor from one that has no other way in", async () => {
    const user = { id: 5, email: newEmail() };
    const theirs = (await viaGithub(user)).session.api();
    const proof = await proofOf(user, await signedIn(site, owner));
    expect((await refusal(owner.api.connectIdentity(proof))).status).toBe(409);
    expect((await refusal(theirs.connectIdentity(proof))).status).toBe(404);
    const disconnect = theirs.disconnectIdentity({ params: { provider: "github" } });
    expect((await refusal(disconnect)).message).toContain("Set a password first");
  });
});
