import type { Identity } from "@/lib/content";
import { fromIdentityClaims, identityHeader, tokenTypes } from "../../signing/tokens";
import { unauthenticated } from "./caller";
import type { Checks } from "./credentials";
import { peek, refusing } from "./jwt";
import type { Key } from "./keys";

const untrusted = () =>
  unauthenticated(`${identityHeader} must hold a JWT signed by an issuer that this key trusts.`);

async function verifiedClaims({ config, signing, verifyOutside }: Checks, key: Key, token: string) {
  const said = peek(token);
  if (said?.iss === signing.identityIssuer(key.workspaceId))
    return signing.verifyIdentityToken(token, key.workspaceId);

  const issuer = key.trustedIssuer;
  if (!said || said.iss !== issuer?.issuer) throw untrusted();
  if (said.sub === issuer.subject)
    throw unauthenticated(`${identityHeader} holds the caller's own token, not an end user's.`);
  // Another Berth cannot know the key's audience, and names the origin that it calls.
  const audience = said.typ === tokenTypes.identity ? new URL(config.a2aUrl).origin : issuer.audience;
  return verifyOutside(token, issuer, audience);
}

/** A token that does not verify refuses the request: going on without the end user would be a silent change. */
export async function verifyIdentity(
  checks: Checks,
  key: Key,
  header: string,
): Promise<{ identity: Identity; expiresAt: number }> {
  const token = header.trim().replace(/^bearer\s+/i, "");
  const claims = await verifiedClaims(checks, key, token).catch(refusing("The identity token", untrusted));
  const identity = fromIdentityClaims(claims);
  if (!identity) throw unauthenticated('The identity token has a malformed "sub" or "act".');
  return { identity, expiresAt: Number(claims.exp) * 1000 };
}
