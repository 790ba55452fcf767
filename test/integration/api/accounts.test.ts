import { execFile, spawnSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { createClient } from "@/lib/api-client";
import { resetPassword } from "@/server/accounts/password-reset";
import { setupLink } from "@/server/accounts/sign-up";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, caller } from "@/test/support/caller";
import { watchFeed } from "@/test/support/feed";
import { newEmail, password, refusal, signUp } from "@/test/support/owner";
import { newSession } from "@/test/support/session";

let berth, stranger, founders, owner;

beforeAll(async () => {
  berth = await startBerth({ BERTH_MAX_REQUEST_BYTES: 100_000, BERTH_MAX_STREAMS: 1 });
  stranger = createClient({ baseUrl: berth.url });
  founders = await Promise.all(
    [1, 2, 3, 4].map(() => stranger.signUp({ body: { email: newEmail(), password } })),
  );
  owner = await signUp(berth.url);
});

async function signedIn(account) {
  const session = newSession(berth.url);
  expect(await session.signIn(account)).toBeNull();
  return session;
}

describe("sign-up", () => {
  test("exactly one of the accounts that race to be first is the admin", () => {
    expect(founders.filter(({ isAdmin }) => isAdmin)).toHaveLength(1);
    expect(owner.isAdmin).toBe(false);
  });

  test("is open on loopback, and needs no set-up link", async () => {
    expect(await stranger.getInstance()).toMatchObject({
      signup: "open",
      hasAccounts: true,
      signInProviders: [],
    });
    expect(await setupLink(berth.services)).toBeNull();
  });

  test("returns the account, and nothing of its password", () => {
    expect(Object.keys(founders[0]).sort()).toEqual(["createdAt", "email", "id", "isAdmin", "workspaceId"]);
  });

  test("an address is the same in any letter case and with stray spaces", async () => {
    const email = `  ${owner.email.toUpperCase()}\r\n`;
    expect(await refusal(stranger.signUp({ body: { email, password } }))).toMatchObject({
      status: 409,
      fields: ["email"],
    });
    expect(await (await signedIn({ email, password })).api().getMe()).toMatchObject({ email: owner.email });
  });

  test("is refused from another site's page", async () => {
    const page = createClient({ baseUrl: berth.url, headers: { origin: "https://elsewhere.test" } });
    expect(await refusal(page.signUp({ body: { email: newEmail(), password } }))).toMatchObject({
      status: 403,
    });
  });

  test("names each field at fault", async () => {
    const body = { email: "nul\u0000@example.test", password: "short" };
    expect(await refusal(stranger.signUp({ body }))).toMatchObject({
      status: 400,
      fields: ["email", "password"],
    });
  });
});

describe("a request body", () => {
  const post = (body) =>
    fetch(`${berth.url}/api/v1/tokens`, {
      method: "POST",
      body,
      headers: { authorization: `bearer ${owner.token}`, "content-type": "application/json" },
    });

  test("may start with a byte order mark", async () => {
    expect((await post('\uFEFF{"name": "From Notepad"}\r\n')).status).toBe(201);
  });

  test.each([
    ["that is not JSON", "name=ci", 400, /not valid JSON/],
    ["that is not UTF-8", Buffer.from('{"name":"caf\xe9"}', "latin1"), 400, /UTF-8/],
    ["that is not an object", "[]", 400, /^body: /],
    ["that is nested too deep", "[".repeat(20_000) + "]".repeat(20_000), 400, /BERTH_MAX_NESTING/],
    ["that is too large", JSON.stringify({ name: "x".repeat(200_000) }), 413, /BERTH_MAX_REQUEST_BYTES/],
  ])("%s gets a problem document that says so", async (_, body, status, detail) => {
    const response = await post(body);
    expect(response.headers.get("content-type")).toBe("application/problem+json");
    expect(await response.json()).toMatchObject({ status, detail: expect.stringMatching(detail) });
  });

  test("sent with the wrong method is told the right ones", async () => {
    const response = await fetch(`${berth.url}/api/v1/tokens/`, { method: "PUT" });
    expect([response.status, response.headers.get("allow")]).toEqual([405, "POST, GET"]);
  });
});

describe("a session", () => {
  test("begins with the right password and ends at sign-out", async () => {
    expect(await newSession(berth.url).signIn({ ...owner, password: "not the one" })).toBe(
      "CredentialsSignin",
    );
    const session = await signedIn(owner);
    expect(await (await session.request("/api/auth/session")).json()).toMatchObject({
      user: { email: owner.email },
    });
    await session.submit("signout");
    expect(await refusal(session.api().getMe())).toMatchObject({ status: 401 });
  });

  test("reads from anywhere, but writes only from Berth's own pages", async () => {
    const session = await signedIn(owner);
    const rename = (headers) => session.api({ headers }).renameWorkspace({ body: { name: "Renamed" } });
    for (const headers of [
      {},
      { origin: "https://elsewhere.test" },
      { origin: "null", "sec-fetch-site": "same-site" },
    ]) {
      expect(await refusal(rename(headers))).toMatchObject({ status: 403 });
    }
    expect((await session.api({ headers: {} }).getMe()).workspace.name).not.toBe("Renamed");
    await rename({ origin: berth.url });
    await rename({ origin: "http://localhost:3000", "sec-fetch-site": "same-origin" });
  });

  test("takes no sign-in form of unbounded size", async () => {
    const body = new URLSearchParams({ password: "x".repeat(70_000) });
    const response = await newSession(berth.url).request("/api/auth/callback/credentials", {
      method: "POST",
      body,
    });
    expect(response.status).toBe(413);
  });

  test("is refused once its cookie is altered", async () => {
    const session = await signedIn(owner);
    session.jar.set(
      "next-auth.session-token",
      session.jar.get("next-auth.session-token").replace("..", "..A"),
    );
    expect(await refusal(session.api().getMe())).toMatchObject({ status: 401 });
  });

  test("ends with a change of password, which takes the current one", async () => {
    const account = await signUp(berth.url);
    const session = await signedIn(account);
    const change = (currentPassword) =>
      session.api().changePassword({ body: { currentPassword, newPassword: "caf\u00e9 au lait" } });
    expect(await refusal(change("a guess"))).toMatchObject({ fields: ["currentPassword"] });
    await change(password);

    expect(await refusal(session.api().getMe())).toMatchObject({ status: 401 });
    expect(await session.signIn(account)).toBe("CredentialsSignin");
    expect(await session.signIn({ ...account, password: "cafe\u0301 au lait" })).toBeNull();
  });
});

test("failed sign-ins are throttled, even in parallel, until the operator resets the password", async () => {
  const { email, api } = await signUp(berth.url);
  const attempt = (password) => stranger.createToken({ body: { name: "ci", email, password } });
  const guesses = await Promise.all(Array.from({ length: 13 }, (_, i) => refusal(attempt(`guess ${i}`))));
  expect(guesses.map(({ status }) => status).sort()).toEqual([...Array(10).fill(401), 429, 429, 429]);
  expect(await newSession(berth.url).signIn({ email, password })).toBe("Throttled");

  await resetPassword(berth.services, ` ${email.toUpperCase()}`, "a fresh password");
  expect(await attempt("a fresh password")).toMatchObject({ email });
  expect(await refusal(api.getMe())).toMatchObject({ status: 401 });
});

describe("an API token", () => {
  test("gets the same refusal for an unknown address as for a wrong password", async () => {
    const attempt = (email) =>
      refusal(stranger.createToken({ body: { name: "ci", email, password: "not the one" } }));
    expect(await attempt(newEmail())).toEqual(await attempt(owner.email));
  });

  test("is shown once, and stops working when it is deleted", async () => {
    const { id, token } = await owner.api.createToken({ body: { name: "Deploys" } });
    const api = createClient({ baseUrl: berth.url, token });
    const { items } = await api.listTokens();
    expect(items[0]).toMatchObject({ id, name: "Deploys", lastUsedAt: expect.any(String) });
    expect(JSON.stringify(items)).not.toContain(token);

    await owner.api.deleteToken({ params: { id } });
    expect(await refusal(api.getMe())).toMatchObject({ status: 401 });
  });

  test("reaches one workspace, and cannot make a token for another", async () => {
    const other = await owner.api.createWorkspace({ body: { name: "Second" } });
    expect((await owner.api.getMe()).workspaces.map(({ id }) => id)).toEqual([owner.workspaceId]);
    const body = { name: "ci", workspaceId: other.id };
    expect(await refusal(owner.api.createToken({ body }))).toMatchObject({ status: 404 });
    expect(await stranger.createToken({ body: { ...body, email: owner.email, password } })).toMatchObject(
      body,
    );
  });
});

test("a session switches workspace, while a tab that names its own stays there", async () => {
  const session = await signedIn(owner);
  const { id } = await session.api().createWorkspace({ body: { name: "Third" } });
  await session.api().switchWorkspace({ body: { workspaceId: id } });

  expect((await session.api().getMe()).workspace).toEqual({ id, name: "Third", role: "owner" });
  expect((await session.api({ workspaceId: owner.workspaceId }).getMe()).workspace.id).toBe(
    owner.workspaceId,
  );
  expect(await refusal(session.api({ workspaceId: founders[1].workspaceId }).listAgents())).toMatchObject({
    status: 404,
  });
});

test("live feeds are capped, and one that its reader drops makes room", async () => {
  const feed = await watchFeed(owner);
  expect(await refusal(owner.api.watchTasks())).toMatchObject({
    status: 429,
    message: expect.stringContaining("BERTH_MAX_STREAMS"),
  });
  feed.close();
  expect((await eventually(() => watchFeed(owner))).events).toEqual([{ type: "resync" }]);
});

const hasTools = spawnSync("sh", ["-c", "command -v curl && command -v jq"]).status === 0;

test.runIf(hasTools)("the manual's script ends with a key that works", async () => {
  const [, script] = /```sh\n(.*?)```/s.exec(await readFile("docs/management-api.md", "utf8"));
  const env = { PATH: process.env.PATH, BERTH_URL: berth.url };
  const { stdout } = await promisify(execFile)("sh", ["-ec", script], { env });
  expect(answerOf(await caller(JSON.parse(stdout)).send("Hello"))).toContain("Hello");
});
