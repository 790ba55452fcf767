import { createHmac } from "node:crypto";
import { Webhook as StandardWebhook } from "standardwebhooks";
import type { WebhookDefinition } from "@/lib/contracts/triggers";
import { invalid } from "../core/errors";
import { hashToken } from "../core/secrets";
import { Skip } from "./fire";

type Scheme = NonNullable<WebhookDefinition["signature"]>;

/** Refuses a secret that nothing could be verified with. */
export function checkSecret(scheme: Scheme, secret: string): void {
  try {
    if (scheme === "standard-webhooks") new StandardWebhook(secret);
  } catch {
    throw invalid("secret", "Must be the sender's signing secret: whsec_ and then base64");
  }
}

/** Each throws what is wrong. */
const checks: Record<Scheme, (secret: string, headers: Headers, body: Buffer) => void> = {
  "standard-webhooks"(secret, headers, body) {
    // Svix, which many services send through, has its own names for the same headers.
    const signed = ["id", "timestamp", "signature"].map((name) => [
      `webhook-${name}`,
      headers.get(`webhook-${name}`) ?? headers.get(`svix-${name}`) ?? "",
    ]);
    new StandardWebhook(secret).verify(body, Object.fromEntries(signed), { jsonParse: false });
  },
  github(secret, headers, body) {
    const given = headers.get("x-hub-signature-256");
    if (!given) throw new Error("The header X-Hub-Signature-256 is missing");
    const expected = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
    // Comparing hashes gives nothing away by the time that it takes.
    if (hashToken(given.toLowerCase()) !== hashToken(expected)) throw new Error("It does not match the body");
  },
};

export function verifySignature(scheme: Scheme, secret: string, headers: Headers, body: Buffer): void {
  try {
    checks[scheme](secret, headers, body);
  } catch (error) {
    throw new Skip("signature", "unauthenticated", `The signature was refused: ${(error as Error).message}.`);
  }
}
