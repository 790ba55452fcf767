import type { AuthOptions, User } from "next-auth";
import { z } from "zod";
import { email, password } from "@/lib/contracts/accounts";
import { findAccount } from "../accounts/actor";
import { signInFromOutside } from "../accounts/outside-sign-in";
import { checkPassword } from "../accounts/password";
import type { Admission } from "../accounts/sign-up";
import type { Core } from "../core/core";
import { describeError, toBerthError } from "../core/errors";
import { accountOfSession, authCookie, sessionSecret } from "./session";
import { outsideProviders } from "./sign-in-providers";

const credentials = z.object({ email, password });

/** Someone who signs in from an invitation or the set-up page has that page as their way back. */
function admissionOf(core: Core, request: Request): Admission {
  const back = authCookie(core, request, "callback-url") ?? "";
  return { invitation: /\/invite\/(\w+)/.exec(back)?.[1], setup: /[?&]setup=([\w-]+)/.exec(back)?.[1] };
}

/** For one request to next-auth. `onSignUp` hears when an outside sign-in has made an account. */
export function signInOptions(core: Core, request: Request, onSignUp: () => void): AuthOptions {
  const { config, db, log } = core;

  /** next-auth puts a thrown message in a URL, so it gets a code for the sign-in page to explain. */
  function refuse(cause: unknown): never {
    if (toBerthError(cause).code === "rate-limited") throw new Error("Throttled");
    log.error({ err: cause }, "A sign-in failed");
    throw new Error("Unavailable");
  }

  async function authorize(given: unknown): Promise<User | null> {
    const { data } = credentials.safeParse(given);
    const account = data && (await checkPassword(core, data).catch(refuse));
    return account ? { id: account.userId, epoch: account.sessionEpoch } : null;
  }

  async function admitOutsider(provider: string, user: User) {
    const signedInAs = (await accountOfSession(core, request))?.userId;
    const identity = { provider, subject: user.id, email: email.safeParse(user.email).data };
    const result = await signInFromOutside(core, identity, { ...admissionOf(core, request), signedInAs });
    if ("refusal" in result) return `${config.publicUrl}/login?error=${result.refusal}`;
    if (result.isNew) onSignUp();
    // next-auth hands this same object on to the `jwt` callback.
    Object.assign(user, { id: result.userId, epoch: (await findAccount(db, result.userId))?.sessionEpoch });
    return true;
  }

  return {
    secret: sessionSecret(core),
    session: { strategy: "jwt" },
    pages: { signIn: `${config.publicUrl}/login`, error: `${config.publicUrl}/login` },
    providers: [
      { id: "credentials", name: "Password", type: "credentials", credentials: {}, authorize },
      ...outsideProviders(core),
    ],
    callbacks: {
      signIn: ({ user, account }) =>
        account?.type !== "oauth" || admitOutsider(account.provider, user).catch(refuse),
      jwt: ({ token, user, trigger }) => (trigger === "signIn" ? { sub: user.id, epoch: user.epoch } : token),
      async session({ session }) {
        const account = await accountOfSession(core, request);
        return { ...session, user: account ? { email: account.email } : undefined };
      },
    },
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
    epoch?: number;
  }
}
