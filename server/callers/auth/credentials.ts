import { validate as isUuid } from "uuid";
import type { Core } from "../../core/core";
import { hashToken, tokenPrefixes } from "../../core/secrets";
import type { Signing } from "../../signing/signing";
import {
  issuerIdOf,
  notAccepted,
  secretIdOf,
  unauthenticated,
  type Grant,
  type HeaderReader,
} from "./caller";
import type { VerifyOutside } from "./issuers";
import { peek, refusing } from "./jwt";
import type { FindKey, Key } from "./keys";

export interface Checks extends Pick<Core, "config" | "db"> {
  signing: Signing;
  findKey: FindKey;
  verifyOutside: VerifyOutside;
}

/** A key that a credential points at, and the check that it really is that key's. */
export interface Claim {
  key: Key | null;
  prove(): Grant | Promise<Grant>;
}

export async function claimBySecret({ findKey }: Pick<Checks, "findKey">, secret: string): Promise<Claim> {
  const hash = hashToken(secret);
  return { key: await findKey({ by: "secret", value: hash }), prove: () => ({ secretId: secretIdOf(hash) }) };
}

async function claimByAccessToken(
  { findKey, signing }: Checks,
  token: string,
  keyId: string,
): Promise<Claim> {
  return {
    key: isUuid(keyId) ? await findKey({ by: "id", value: keyId }) : null,
    async prove() {
      const claims = await signing.verifyAccessToken(token).catch(refusing("The access token", notAccepted));
      const { secret_id: secretId, sponsor_id: sponsorId } = claims as Record<string, string | undefined>;
      return { secretId, sponsorId, expiresAt: Number(claims.exp) * 1000 };
    },
  };
}

async function claimByOutsideToken(checks: Checks, token: string, audiences: string[]): Promise<Claim> {
  const key = await checks.findKey({ by: "audience", value: audiences });
  return {
    key,
    async prove() {
      const issuer = key?.trustedIssuer;
      if (!issuer) throw notAccepted();
      const claims = await checks
        .verifyOutside(token, issuer, issuer.audience)
        .catch(refusing("The token", notAccepted));
      if (claims.sub !== issuer.subject) throw unauthenticated("The key does not trust the token's subject.");
      return { issuerId: issuerIdOf(issuer), expiresAt: Number(claims.exp) * 1000 };
    },
  };
}

async function claimByDevUser({ db, findKey }: Checks, user: string): Promise<Claim> {
  const live = await db.key.findMany({ where: { revokedAt: null }, select: { id: true, name: true } });
  const [named, other] = live.filter(({ id, name }) => [id, name.toLowerCase()].includes(user.toLowerCase()));
  if (!named) throw unauthenticated("X-Dev-User must be the name or the id of a key.");
  if (other) throw unauthenticated("Several keys have that name. Put the id of one in X-Dev-User.");
  return { key: await findKey({ by: "id", value: named.id }), prove: () => ({}) };
}

/** Reads the request's credential, whichever kind it is. Nothing in the result is trusted until `prove` returns. */
export function claimOf(checks: Checks, headers: HeaderReader): Promise<Claim> {
  const authorization = headers.get("authorization");
  const devUser = checks.config.BERTH_DEV_USER_HEADER && !authorization && headers.get("x-dev-user");
  if (devUser) return claimByDevUser(checks, devUser.trim());

  const token = /^\s*bearer\s+(\S+)\s*$/i.exec(authorization ?? "")?.[1];
  if (!token) throw unauthenticated("Send the key in a header, as `Authorization: Bearer KEY`.");
  if (token.startsWith(tokenPrefixes.key)) return claimBySecret(checks, token);
  if (token.startsWith(tokenPrefixes.card))
    throw unauthenticated("That is the token of a Card URL, which only reads the Card. Send the key.");
  if (token.startsWith(tokenPrefixes.chat))
    throw unauthenticated("That is the token of a chat link, which only opens its page. Send the key.");
  if (token.startsWith(tokenPrefixes.api))
    throw unauthenticated("That is a token of the management API. Send a key of the agent.");

  const said = peek(token);
  if (!said) throw notAccepted();
  return said.iss === checks.config.a2aUrl
    ? claimByAccessToken(checks, token, said.sub)
    : claimByOutsideToken(checks, token, said.aud);
}
