import { errors, jwtVerify, SignJWT, type JWTPayload } from "jose";
import { v7 as uuid } from "uuid";
import { z } from "zod";
import type { Identity } from "@/lib/content";
import { algorithm, type KeyRing } from "./key-ring";

/** Carries the end user's identity token, both into Berth and out of it. */
export const identityHeader = "Berth-Identity";

export const tokenTypes = { access: "at+jwt", identity: "berth-identity+jwt" };
export type TokenKind = keyof typeof tokenTypes;

/** Who says it, and to whom. */
export interface Parties {
  issuer: string;
  audience: string;
}

export async function signToken(
  ring: KeyRing,
  kind: TokenKind,
  { issuer, audience, seconds }: Parties & { seconds: number },
  claims: JWTPayload,
): Promise<string> {
  const key = await ring.current(kind);
  const now = Math.floor(Date.now() / 1000);
  return new SignJWT({ ...claims, iss: issuer, aud: audience, iat: now, exp: now + seconds, jti: uuid() })
    .setProtectedHeader({ alg: algorithm, typ: tokenTypes[kind], kid: key.id })
    .sign(key.privateKey);
}

/** Throws one of jose's errors unless the token is of this kind, signed by a key of this kind, and for these parties. */
export async function verifyToken(
  ring: KeyRing,
  kind: TokenKind,
  parties: Parties,
  token: string,
): Promise<JWTPayload> {
  const findKey = async ({ kid }: { kid?: string }) => {
    const key = await ring.find(kind, kid);
    if (!key) throw new errors.JWKSNoMatchingKey();
    return key.publicKey;
  };
  const rules = { ...parties, typ: tokenTypes[kind], algorithms: [algorithm], requiredClaims: ["exp"] };
  return (await jwtVerify(token, findKey, rules)).payload;
}

interface Party {
  sub: string;
  act?: Party;
}

/** As in RFC 8693: the nearest actor is the outermost `act`. */
export const toIdentityClaims = ({ subject, actors }: Identity) => ({
  sub: subject,
  act: actors.reduce<Party | undefined>((act, sub) => ({ sub, act }), undefined),
});

const party = z.object({ sub: z.string().min(1).max(1000), act: z.unknown().optional() });
const maxActors = 32;

/** Undefined unless the claims name a subject and a well-formed chain of actors. */
export function fromIdentityClaims(claims: unknown): Identity | undefined {
  const names: string[] = [];
  for (let next = claims; next !== undefined;) {
    const { data } = party.safeParse(next);
    if (!data || names.length > maxActors) return undefined;
    names.push(data.sub);
    next = data.act;
  }
  const [subject, ...actors] = names;
  return subject === undefined ? undefined : { subject, actors: actors.reverse() };
}
