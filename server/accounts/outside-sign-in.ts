import type { Core } from "../core/core";
import { BerthError } from "../core/errors";
import { createAccount, type Admission } from "./sign-up";

export interface OutsideIdentity {
  provider: string;
  subject: string;
  /** Absent when the provider gave none, or says that it is unverified. */
  email?: string;
}

/**
 * Finds the identity's account, or makes it a new one.
 * An equal address connects nothing: Berth verifies none, so anyone could have signed up with it first.
 */
export async function signInFromOutside(
  core: Core,
  { email, ...identity }: OutsideIdentity,
  admission: Admission,
): Promise<
  | { userId: string; isNew: boolean }
  | { refusal: "NoEmail" | "EmailTaken" | "InviteOnly" | "InvitationInvalid" }
> {
  const known = await core.db.identity.findUnique({ where: { provider_subject: identity } });
  if (known) return { userId: known.userId, isNew: false };
  if (!email) return { refusal: "NoEmail" };

  try {
    const { id } = await createAccount(core, { email, identities: { create: identity } }, admission);
    return { userId: id, isNew: true };
  } catch (error) {
    if (!(error instanceof BerthError)) throw error;
    if (error.code === "conflict") return { refusal: "EmailTaken" };
    return { refusal: admission.invitation ? "InvitationInvalid" : "InviteOnly" };
  }
}
