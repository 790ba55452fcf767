import { encode } from "next-auth/jwt";
import { describe, expect, test, vi } from "vitest";
import { createClient } from "@/lib/api-client";
import { createResetLink } from "@/server/accounts/password-reset";
import { sessionSecret } from "@/server/api/session";
import { startBerth } from "@/test/support/berth";
import { refusal, signUp } from "@/test/support/owner";
import { newSession, signedIn, statusOf } from "@/test/support/session";

const berth = await startBerth();
const { db } = berth.services;
const stranger = createClient({ baseUrl: berth.url });
const owner = await signUp(berth.url);

const statuses = (...sessions) => Promise.all(sessions.map(statusOf));
const renewed = async (session) => (await session.request("/api/auth/session"), session);
const listed = async (session) => (await session.api().listSessions()).items;

describe("a session", () => {
  test("is listed by its browser, and can be ended from another", async () => {
    const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
    const there = await signedIn(berth.url, owner, { "user-agent": firefox });
    const here = await signedIn(berth.url, owner, { "user-agent": "curl/8.5.0" });
    const sessions = await listed(here);
    expect(sessions).toMatchObject([
      { client: "curl/8.5.0", current: true, provider: "credentials" },
      { client: "Firefox on Linux", current: false },
    ]);
    await here.api().endSession({ params: sessions[1] });
    expect(await statuses(here, there)).toEqual([200, 401]);
  });

  test("ends at sign-out for every copy of its cookie, and asking for it revives none", async () => {
    const [session, other] = [await signedIn(berth.url, owner), await signedIn(berth.url, owner)];
    const copies = [session.copy(), await renewed(session.copy())];
    expect(await statuses(...copies)).toEqual([200, 200]);
    await session.submit("signout");
    expect(await statuses(...copies, other)).toEqual([401, 401, 200]);
    expect(await statusOf(await renewed(copies[0]))).toBe(401);
  });

  test("ends when its browser signs in again, and when it expires", async () => {
    const session = await signedIn(berth.url, owner);
    const copy = session.copy();
    await session.signIn(owner);
    expect(await statuses(session, copy)).toEqual([200, 401]);
    await db.session.updateMany({ data: { expiresAt: new Date() } });
    expect([await statusOf(session), (await owner.api.listSessions()).items]).toEqual([401, []]);
  });

  test("keeps its cookie, and says so, when the server cannot end it", async () => {
    const session = await signedIn(berth.url, owner);
    const { csrfToken } = await (await session.request("/api/auth/csrf")).json();
    const away = Object.assign(new Error("connect ECONNREFUSED"), { code: "ECONNREFUSED" });
    const failing = vi.spyOn(db, "$transaction").mockRejectedValue(away);
    const body = new URLSearchParams({ csrfToken });
    const response = await session.request("/api/auth/signout", { method: "POST", body });
    failing.mockRestore();
    expect([response.status, await statusOf(session)]).toEqual([503, 200]);
  });
});

describe("a cookie of 0.1.0", () => {
  /** With the claims that it had. Each is a sign-in of its own, or a copy that 0.1.0 renewed: nothing tells which. */
  async function oldCookie() {
    const { sessionEpoch: epoch } = await db.user.findUnique({ where: { id: owner.id } });
    const cookie = await encode({ token: { sub: owner.id, epoch }, secret: sessionSecret(berth.services) });
    return newSession(berth.url, new Map([["next-auth.session-token", cookie]]));
  }

  test("signs in, is listed once, and ends with its copies, while another that is in use stays", async () => {
    await owner.api.endOtherSessions();
    const [laptop, phone, renewedEarlier] = [await oldCookie(), await oldCookie(), await oldCookie()];
    const copy = laptop.copy();
    expect(await statuses(laptop, copy, phone)).toEqual([200, 200, 200]);
    const renewedNow = await renewed(laptop.copy());
    expect(await listed(renewedNow)).toMatchObject([{ provider: null }, { provider: null }]);

    await laptop.submit("signout");
    expect(await statuses(copy, renewedNow, renewedEarlier, phone)).toEqual([401, 401, 401, 200]);
  });

  test("outlasts a newer session's sign-out, but not a sign-out everywhere else, even unseen", async () => {
    const [seen, unseen] = [await oldCookie(), await oldCookie()];
    await (await signedIn(berth.url, owner)).submit("signout");
    expect(await statusOf(seen)).toBe(200);
    const here = await signedIn(berth.url, owner);
    await here.api().endOtherSessions();
    expect(await statuses(here, seen, unseen)).toEqual([200, 401, 401]);
  });
});

describe("a reset link", () => {
  const newPassword = "one that I will remember";
  const tokenFor = async ({ email }) => (await createResetLink(berth.services, email)).url.split("/").at(-1);
  const use = (token) => stranger.resetPassword({ body: { token, newPassword } });

  test("is useless once it has expired or been replaced", async () => {
    const [replaced, token] = [await tokenFor(owner), await tokenFor(owner)];
    expect(await refusal(use(replaced))).toMatchObject({ status: 404 });
    expect(await stranger.previewPasswordReset({ body: { token } })).toEqual({ email: owner.email });
    await db.user.update({ where: { id: owner.id }, data: { resetExpiresAt: new Date() } });
    expect(await refusal(use(token))).toMatchObject({ status: 404 });
  });

  test("works for one of those who race for it, ends sessions and tokens, and is audited", async () => {
    const session = await signedIn(berth.url, owner);
    const token = await tokenFor(owner);
    const short = stranger.resetPassword({ body: { token, newPassword: "short" } });
    expect([(await refusal(short)).fields, await statusOf(session)]).toEqual([["newPassword"], 200]);

    const results = await Promise.allSettled([use(token), use(token)]);
    expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    expect([await statusOf(session), (await refusal(owner.api.getMe())).status]).toEqual([401, 401]);

    const again = await signedIn(berth.url, { ...owner, password: newPassword });
    expect(
      (await again.api().listAudit({ query: { limit: 2 } })).items.map(({ summary }) => summary),
    ).toEqual([
      `${owner.email} reset their password with a link.`,
      `${owner.email} was given a link to reset their password, by the operator.`,
    ]);
  });
});
