import type { AuthOptions, User } from "next-auth";
import type { JWT } from "next-auth/jwt";
import { z } from "zod";
import { email, password } from "@/lib/contracts/accounts";
import { proveIdentity } from "../accounts/identities";
import { signInFromOutside, type OutsideIdentity } from "../accounts/outside-sign-in";
import { checkPassword } from "../accounts/password";
import { renewSession, sessionSeconds, signOut, startSession } from "../accounts/sessions";
import type { Admission } from "../accounts/sign-up";
import type { Core } from "../core/core";
import { describeError, toBerthError } from "../core/errors";
import { accountOfCookie, authCookie, sessionSecret, userAgentOf } from "./session";
import { outsideProviders } from "./sign-in-providers";

const credentials = z.object({ email, password });

/** Someone who signs in from an invitation or the set-up page has that page as their way back. */
const admissionOf = (back: string): Admission => ({
  invitation: /\/invite\/(\w+)/.exec(back)?.[1],
  setup: /[?&]setup=([\w-]+)/.exec(back)?.[1],
});

/** What became of a request, where next-auth leaves the rest to its caller. */
export interface Outcome {
  /** An outside sign-in has made an account. */
  signedUp?: true;
  /** A sign-out has passed next-auth's checks. */
  signingOut?: true;
}

/** For one request to next-auth. */
export function signInOptions(core: Core, request: Request, outcome: Outcome): AuthOptions {
  const { config, db, log } = core;

  const accountPage = `${config.publicUrl}/settings/account`;

  /** next-auth puts a thrown message in a URL, so it gets a code for the sign-in page to explain. */
  function refuse(cause: unknown): never {
    if (toBerthError(cause).code === "rate-limited") throw new Error("Throttled");
    log.error({ err: cause }, "A sign-in failed");
    throw new Error("Unavailable");
  }

  /** The new cookie takes the place of the browser's last, whose session nobody would then be able to leave. */
  async function letIn(userId: string, provider: string): Promise<User> {
    const last = await accountOfCookie(core, request);
    if (last) await signOut(core, last);
    const session = await startSession(db, { userId, provider, userAgent: userAgentOf(request) });
    return { id: userId, sessionId: session.id };
  }

  async function authorize(given: unknown): Promise<User | null> {
    const { data } = credentials.safeParse(given);
    const account = data && (await checkPassword(core, data).catch(refuse));
    return account ? letIn(account.userId, "credentials").catch(refuse) : null;
  }

  /** Leads back to the account page, which asks whether to connect the identity. */
  async function offerToConnect(identity: OutsideIdentity): Promise<string | undefined> {
    const account = await accountOfCookie(core, request);
    if (!account) return undefined;
    const proof = await proveIdentity(core, account.userId, identity);
    return `${accountPage}?${new URLSearchParams({ connect: identity.provider, as: identity.email ?? "", proof })}`;
  }

  async function admitOutsider(provider: string, user: User) {
    const identity = { provider, subject: user.id, email: email.safeParse(user.email).data };
    const back = authCookie(core, request, "callback-url") ?? "";
    const offer = back === accountPage && (await offerToConnect(identity));
    if (offer) return offer;

    const result = await signInFromOutside(core, identity, admissionOf(back));
    if ("refusal" in result) return `${config.publicUrl}/login?error=${result.refusal}`;
    if (result.isNew) outcome.signedUp = true;
    // next-auth hands this same object on to the `jwt` callback.
    Object.assign(user, await letIn(result.userId, provider));
    return true;
  }

  /** Asking next-auth for the session renews its cookie. */
  async function renew(token: JWT): Promise<JWT> {
    const { sessionId } = (await accountOfCookie(core, request)) ?? {};
    if (!sessionId) return {};
    await renewSession(db, sessionId);
    return { sub: token.sub, sid: sessionId };
  }

  return {
    secret: sessionSecret(core),
    session: { strategy: "jwt", maxAge: sessionSeconds },
    pages: { signIn: `${config.publicUrl}/login`, error: `${config.publicUrl}/login` },
    providers: [
      { id: "credentials", name: "Password", type: "credentials", credentials: {}, authorize },
      ...outsideProviders(core),
    ],
    callbacks: {
      signIn: ({ user, account }) =>
        account?.type !== "oauth" || admitOutsider(account.provider, user).catch(refuse),
      jwt: ({ token, user, trigger }) =>
        trigger === "signIn" ? { sub: user.id, sid: user.sessionId } : renew(token),
      async session({ session }) {
        const account = await accountOfCookie(core, request);
        return { ...session, user: account ? { email: account.email } : undefined };
      },
    },
    events: { signOut: () => void (outcome.signingOut = true) },
    logger: {
      error: (code, detail) =>
        log.warn(
          { code, cause: describeError(detail instanceof Error ? detail : detail.error) },
          "next-auth refused",
        ),
      warn: (code) => log.warn({ code }, "next-auth warns"),
    },
  };
}

declare module "next-auth" {
  interface User {
    sessionId?: string;
  }
}
