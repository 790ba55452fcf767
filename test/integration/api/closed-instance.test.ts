/** An instance behind a proxy, where sign-up is by invitation and an OpenID provider is set up. */
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { beforeAll, describe, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { setupLink } from "@/server/accounts/sign-up";
import { startBerth } from "@/test/support/berth";
import { sendJson } from "@/test/support/http-server";
import { newEmail, password, refusal, signUp } from "@/test/support/owner";
import { startReceiver } from "@/test/support/receiver";
import { newSession } from "@/test/support/session";

const publicUrl = "https://berth.example.test:8443";
let berth, stranger, admin, nextClaims, beforeSetUp;

/** Answers every code with an ID token of `nextClaims`. */
async function startOpenIdProvider() {
  const { privateKey, publicKey } = await generateKeyPair("RS256");
  const { url } = await startReceiver(async ({ path }, response) => {
    if (path === "/jwks") return sendJson(response, { keys: [await exportJWK(publicKey)] });
    if (path !== "/token") {
      const endpoints = { authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token` };
      return sendJson(response, { issuer: url, jwks_uri: `${url}/jwks`, ...endpoints });
    }
    const idToken = new SignJWT({ iss: url, aud: "berth", ...nextClaims }).setProtectedHeader({
      alg: "RS256",
    });
    const signed = await idToken.setIssuedAt().setExpirationTime("5m").sign(privateKey);
    sendJson(response, { token_type: "Bearer", access_token: "unused", id_token: signed });
  });
  return url;
}

beforeAll(async () => {
  berth = await startBerth({
    BERTH_PUBLIC_URL: publicUrl,
    BERTH_OIDC_ISSUER: await startOpenIdProvider(),
    BERTH_OIDC_CLIENT_ID: "berth",
    BERTH_OIDC_CLIENT_SECRET: "shared with the issuer",
    BERTH_GITHUB_CLIENT_ID: "github-app",
    BERTH_GITHUB_CLIENT_SECRET: "shared with GitHub",
  });
  stranger = createClient({ baseUrl: berth.url });
  const link = new URL(await setupLink(berth.services));
  beforeSetUp = {
    link,
    instance: await stranger.getInstance(),
    withoutLink: await refusal(signUp(berth.url)),
    withWrongLink: await refusal(signUp(berth.url, { setup: "guessed" })),
  };
  admin = await signUp(berth.url, { setup: link.searchParams.get("setup") });
});

test("the first account needs the set-up link, which then stops working", async () => {
  expect(beforeSetUp).toMatchObject({
    link: { origin: publicUrl, pathname: "/signup" },
    instance: { signup: "invite", hasAccounts: false },
    withoutLink: { status: 403, message: expect.stringContaining("set-up link") },
    withWrongLink: { status: 403 },
  });
  expect(admin.isAdmin).toBe(true);
  expect(await setupLink(berth.services)).toBeNull();
  const setup = beforeSetUp.link.searchParams.get("setup");
  expect(await refusal(signUp(berth.url, { setup }))).toMatchObject({ status: 403 });
});

test("later accounts need an invitation, and without one nobody learns who has an account", async () => {
  const attempt = (email) => refusal(stranger.signUp({ body: { email, password } }));
  expect(await attempt(admin.email)).toEqual(await attempt(newEmail()));
  expect(await admin.invite("member")).toMatchObject({ isAdmin: false, workspaceId: admin.workspaceId });
});

test("sign-in redirects, cookies and Card URLs follow the public URL, not the request's host", async () => {
  const session = newSession(berth.url);
  const signIn = (callbackUrl) =>
    session.submit("callback/credentials", { email: admin.email, password, callbackUrl });
  expect((await signIn("/tasks")).href).toBe(`${publicUrl}/tasks`);
  expect((await signIn("https://elsewhere.test/")).origin).toBe(publicUrl);
  expect([...session.jar.keys()]).toContain("__Secure-next-auth.session-token");

  const { id } = await admin.createAgent();
  const issue = (origin) =>
    session.api({ headers: { origin } }).issueKey({ params: { id }, body: { name: "Caller" } });
  expect((await issue(publicUrl)).cardUrl).toMatch(
    /^https:\/\/berth\.example\.test:8443\/api\/a2a\/cards\/\w+\/$/,
  );
  expect(await refusal(issue(berth.url))).toMatchObject({ status: 403 });
});

test("GitHub is offered, and is told to come back to the public URL", async () => {
  expect((await stranger.getInstance()).signInProviders).toEqual([
    { id: "github", name: "GitHub" },
    { id: "oidc", name: "Single sign-on" },
  ]);
  const { host, searchParams } = await newSession(berth.url).submit("signin/github");
  expect([host, searchParams.get("redirect_uri")]).toEqual([
    "github.com",
    `${publicUrl}/api/auth/callback/github`,
  ]);
});

describe("signing in with OpenID Connect", () => {
  async function viaIssuer(claims, { from = "/tasks", session = newSession(berth.url) } = {}) {
    const { searchParams } = await session.submit("signin/oidc", { callbackUrl: from });
    nextClaims = { nonce: searchParams.get("nonce"), ...claims };
    const back = await session.request(`/api/auth/callback/oidc?code=any&state=${searchParams.get("state")}`);
    const page = back.headers.get("location").replace(publicUrl, "");
    return { page, api: session.api({ headers: { origin: publicUrl } }) };
  }

  test("makes an account only from an invitation, and finds it again by its subject", async () => {
    const claims = { sub: "newcomer", email: "New.Comer@Example.test" };
    expect((await viaIssuer(claims)).page).toBe("/login?error=InviteOnly");

    const { url } = await admin.api.createInvitation({ body: { role: "viewer" } });
    expect((await viaIssuer({ ...claims, email_verified: false }, { from: url })).page).toBe(
      "/login?error=NoEmail",
    );
    const first = await viaIssuer(claims, { from: url });
    expect(first.page).toBe("/agents");
    const me = await first.api.getMe();
    expect(me).toMatchObject({
      email: "new.comer@example.test",
      hasPassword: false,
      workspace: { id: admin.workspaceId },
    });

    const again = await viaIssuer({ ...claims, email: "renamed@example.test" });
    expect([again.page, (await again.api.getMe()).id]).toEqual(["/tasks", me.id]);
    const { token } = await again.api.createToken({ body: { name: "ci" } });
    const byToken = createClient({ baseUrl: berth.url, token }).changePassword({
      body: { newPassword: password },
    });
    expect(await refusal(byToken)).toMatchObject({ status: 403 });
    await again.api.changePassword({ body: { newPassword: password } });
    expect(await newSession(berth.url).signIn({ email: me.email, password })).toBeNull();
  });

  test("joins an existing account only when that account asks for it", async () => {
    const claims = { sub: "admin", email: admin.email };
    const { url } = await admin.api.createInvitation({ body: { role: "viewer" } });
    const unconnected = await viaIssuer(claims, { from: url });
    expect(unconnected.page).toBe("/login?error=EmailTaken");
    expect(await refusal(unconnected.api.getMe())).toMatchObject({ status: 401 });

    const session = newSession(berth.url);
    await session.signIn(admin);
    const { page, api } = await viaIssuer(claims, { session, from: "/settings/account" });
    await api.connectIdentity({ body: { proof: new URL(page, publicUrl).searchParams.get("proof") } });
    expect(await (await viaIssuer(claims)).api.getMe()).toMatchObject({ id: admin.id, identities: ["oidc"] });
  });

  test("refuses a token that was made for another sign-in", async () => {
    const { page, api } = await viaIssuer({ sub: "admin", nonce: "stale" });
    expect(page).toContain("error=OAuthCallback");
    expect(await refusal(api.getMe())).toMatchObject({ status: 401 });
  });
});
