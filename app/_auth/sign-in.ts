import * as nextAuth from "next-auth/react";
import { createClient } from "@/lib/api-client";
import { useAction } from "../_data/api";
import { statusOf } from "../_data/errors";
import { reloadAt, sessionEnding } from "../_data/session";

const reasons = new Map([
  ["CredentialsSignin", "That email and password do not match."],
  ["Throttled", "Too many failed attempts. Wait a few minutes, and try again."],
  ["Unavailable", "Berth cannot reach its database. Try again in a moment."],
  ["InviteOnly", "New accounts need an invitation here. Ask a workspace's owner for a link."],
  [
    "InvitationInvalid",
    "That invitation has been used, withdrawn or has expired, or it is for another address.",
  ],
  [
    "EmailTaken",
    "An account has that email already. Sign in with its password, then connect the other sign-in in Settings.",
  ],
  [
    "NoEmail",
    "That sign-in gave Berth no verified email address. If your OpenID provider marks every address as unverified, the operator can set BERTH_OIDC_ALLOW_UNVERIFIED_EMAIL=on.",
  ],
]);

/** Only known codes have words of their own, since a code can come from the URL. */
export const explainSignInError = (code: string) =>
  reasons.get(code) ?? "Signing in did not work. Try again.";

export async function signInWithPassword(email: string, password: string) {
  const result = await nextAuth.signIn("credentials", { email, password, redirect: false });
  if (!result?.ok || result.error) throw new Error(explainSignInError(result?.error ?? ""));
}

/** next-auth reports no refusal, so only the server's word that the session is over counts. */
async function signOut(next: string) {
  await nextAuth.signOut({ redirect: false }).catch(() => {});
  const status = await createClient()
    .getMe()
    .then(() => 200, statusOf);
  if (status !== 401) throw new Error("Signing out failed, and you are still signed in. Try again.");
  // The playground keeps its conversations there.
  sessionStorage.clear();
  await reloadAt(next);
}

export const useSignOut = (next = "/login") => useAction(() => signOut(next), undefined, sessionEnding);
