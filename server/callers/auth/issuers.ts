import {
  createRemoteJWKSet,
  customFetch,
  errors,
  jwtVerify,
  type JWTPayload,
  type JWTVerifyGetKey,
} from "jose";
import { LRUCache } from "lru-cache";
import type { Core } from "../../core/core";
import { BerthError, describeError } from "../../core/errors";
import type { TrustedIssuer } from "./caller";

/** Throws one of jose's errors unless the issuer signed the token for this audience. */
export type VerifyOutside = (token: string, issuer: TrustedIssuer, audience: string) => Promise<JWTPayload>;

/** These say something of the token. Any other failure to find a key is the issuer's. */
const tokenFaults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];

export function createOutsideVerifier({ outbound, log }: Pick<Core, "outbound" | "log">): VerifyOutside {
  function keySetAt(url: string, trusted: boolean): JWTVerifyGetKey {
    const fetch = outbound.fetcher({ trustedUrls: trusted ? [url] : [], timeoutMs: 5000, maxBytes: 2 ** 20 });
    const keySet = createRemoteJWKSet(new URL(url), { [customFetch]: fetch, cooldownDuration: 5000 });
    return (header, token) =>
      keySet(header, token).catch((cause) => {
        if (tokenFaults.some((fault) => cause instanceof fault)) throw cause;
        log.warn({ jwksUrl: url, cause: describeError(cause) }, "Could not fetch a trusted issuer's keys");
        const reason = cause instanceof BerthError ? ` ${cause.message}` : "";
        throw new BerthError("unavailable", `The keys of the token's issuer could not be fetched.${reason}`, {
          retryAfterSeconds: 5,
        });
      });
  }

  const keySets = new LRUCache<string, JWTVerifyGetKey, TrustedIssuer>({
    max: 1000,
    memoMethod: (_name, _stale, { context }) => keySetAt(context.jwksUrl, context.trusted),
  });

  return async (token, issuer, audience) => {
    const keySet = keySets.memo(`${issuer.trusted} ${issuer.jwksUrl}`, { context: issuer });
    const rules = { issuer: issuer.issuer, audience, requiredClaims: ["sub", "exp"], clockTolerance: 5 };
    return (await jwtVerify(token, keySet, rules)).payload;
  };
}
