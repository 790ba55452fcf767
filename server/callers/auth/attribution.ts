import { hashToken, tokenPrefixes } from "../../core/secrets";
import type { HeaderReader } from "./caller";
import { claimBySecret, claimOf, type Checks } from "./credentials";
import type { Key } from "./keys";
import { clientOf } from "./oauth";

const keyPattern = new RegExp(`${tokenPrefixes.key}\\w+`);
const cardPattern = new RegExp(`${tokenPrefixes.card}\\w+`);

/**
 * The key that a request is about, whether or not it will be let in: the wire inspector is for the requests that
 * go wrong. So a key counts even when it is revoked, lacks its `Bearer`, or is in the wrong header or the URL.
 */
export async function attribute(checks: Checks, headers: HeaderReader, url: string): Promise<Key | null> {
  const authorization = headers.get("authorization");
  const places = [authorization, headers.get("x-api-key"), clientOf(authorization).secret, url];
  const secret = keyPattern.exec(places.join(" "))?.[0];
  const bySecret = secret && (await claimBySecret(checks, secret)).key;
  if (bySecret) return bySecret;

  const cardToken = cardPattern.exec(`${url} ${authorization}`)?.[0];
  if (cardToken) return checks.findKey({ by: "card", value: hashToken(cardToken) });
  return secret ? null : (await claimOf(checks, headers)).key;
}
