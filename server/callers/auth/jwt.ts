import { decodeJwt, decodeProtectedHeader, errors } from "jose";
import { z } from "zod";
import { BerthError } from "../../core/errors";
import { unauthenticated } from "./caller";

const name = z.string().regex(/^[^\p{Cc}\p{Cs}]{1,500}$/u);
const claims = z.object({
  iss: z.string(),
  sub: z.string(),
  aud: z.union([name.transform((one) => [one]), z.array(name).max(10)]),
});

/** What a token says of itself, before anything is verified. It serves only to choose how to verify it. */
export function peek(token: string) {
  try {
    return { ...claims.parse(decodeJwt(token)), typ: decodeProtectedHeader(token).typ };
  } catch {
    return undefined;
  }
}

/**
 * Turns jose's errors into refusals. It checks claims only once the signature holds, so the detail of those
 * goes to nobody but the bearer of a real token.
 */
export const refusing =
  (what: string, otherwise: () => BerthError) =>
  (error: unknown): never => {
    if (error instanceof errors.JWTExpired) throw unauthenticated(`${what} has expired.`);
    if (error instanceof errors.JWTClaimValidationFailed)
      throw unauthenticated(`${what} has a wrong or missing "${error.claim}".`);
    throw error instanceof errors.JOSEError ? otherwise() : error;
  };
