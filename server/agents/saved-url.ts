import type { Actor } from "../accounts/actor";
import type { Secrets } from "../core/secrets";

interface Access {
  /** The admin gave the URL, so it may be loopback or private. */
  trusted: boolean;
  sealed: string | null;
}

/**
 * A credential and the admin's trust belong to one URL, so `kept` is null when the URL is new. An admin who
 * saves something else beside a member's URL does not vouch for it. An undefined `credential` is left as it is.
 */
export function accessAfter(
  secrets: Secrets,
  actor: Actor,
  kept: Access | null,
  credential: string | null | undefined,
): Access {
  const { trusted, sealed } = kept ?? { trusted: actor.isAdmin, sealed: null };
  if (credential === undefined) return { trusted, sealed };
  return { trusted, sealed: credential ? secrets.seal(credential) : null };
}
