import { createHmac, randomBytes } from "node:crypto";
import type { JWK, JWTPayload } from "jose";
import type { Identity } from "@/lib/content";
import type { Core } from "../core/core";
import { signCard, type CardSignature } from "./cards";
import { openKeyRing, type SigningKey } from "./key-ring";
import { signToken, toIdentityClaims, verifyToken } from "./tokens";

/** Everything that Berth signs. Cards, access tokens and identity tokens each have their own key and `typ`. */
export interface Signing {
  jwks(): Promise<{ keys: JWK[] }>;
  listKeys(): Promise<Pick<SigningKey, "id" | "purpose" | "createdAt" | "retiredAt">[]>;
  /** Replaces all three keys. The old ones verify for another week, unless they are discarded. */
  rotate(options?: { discardOld?: boolean }): Promise<void>;

  /** Takes a Card without `signatures`, and returns what goes there. They differ each time, save for `protected`. */
  signCard(card: object): Promise<CardSignature[]>;

  /** The token also dies with the key's secret `secretId`, or with the session or API token `sponsorId`. */
  issueAccessToken(grant: { keyId: string; secretId?: string; sponsorId?: string }): Promise<AccessToken>;
  verifyAccessToken(token: string): Promise<JWTPayload>;

  /** Each workspace is an issuer of its own, since each decides whom it believes about end users. */
  identityIssuer(workspaceId: string): string;
  /** For a request to `url`, whose origin is the audience. The path may hold a Card token, so it stays out. */
  issueIdentityToken(grant: { workspaceId: string; identity: Identity; url: string }): Promise<string>;
  /** Takes a token that the workspace sent to this same Berth. */
  verifyIdentityToken(token: string, workspaceId: string): Promise<JWTPayload>;

  /** The Standard Webhooks secret that goes with one secret of a key. */
  webhookSecret(secretHash: string): string;
}

export interface AccessToken {
  token: string;
  expiresInSeconds: number;
}

const identitySeconds = 300;

async function loadWebhookRoot({ db, secrets }: Pick<Core, "db" | "secrets">): Promise<string> {
  const fresh = { purpose: "webhook", sealedValue: secrets.seal(randomBytes(32).toString("hex")) };
  await db.signingSecret.createMany({ data: fresh, skipDuplicates: true });
  const stored = await db.signingSecret.findUniqueOrThrow({ where: { purpose: fresh.purpose } });
  return secrets.open(stored.sealedValue);
}

export async function createSigning(core: Pick<Core, "db" | "secrets" | "config">): Promise<Signing> {
  const { a2aUrl, BERTH_ACCESS_TOKEN_SECONDS: accessSeconds } = core.config;
  const ring = await openKeyRing(core);
  const webhookRoot = await loadWebhookRoot(core);

  const access = { issuer: a2aUrl, audience: a2aUrl };
  const identityIssuer = (workspaceId: string) => `${a2aUrl}/workspaces/${workspaceId}`;
  const identityParties = (workspaceId: string, url: string) => ({
    issuer: identityIssuer(workspaceId),
    audience: new URL(url).origin,
  });

  return {
    jwks: async () => ({ keys: (await ring.all()).map((key) => key.publicJwk) }),
    listKeys: async () =>
      (await ring.all()).map(({ id, purpose, createdAt, retiredAt }) => ({
        id,
        purpose,
        createdAt,
        retiredAt,
      })),
    rotate: ring.rotate,

    signCard: async (card) => signCard(card, await ring.current("card"), `${a2aUrl}/jwks.json`),

    async issueAccessToken({ keyId, secretId, sponsorId }) {
      const claims = { sub: keyId, client_id: keyId, secret_id: secretId, sponsor_id: sponsorId };
      const token = await signToken(ring, "access", { ...access, seconds: accessSeconds }, claims);
      return { token, expiresInSeconds: accessSeconds };
    },
    verifyAccessToken: (token) => verifyToken(ring, "access", access, token),

    identityIssuer,
    issueIdentityToken({ workspaceId, identity, url }) {
      const terms = { ...identityParties(workspaceId, url), seconds: identitySeconds };
      return signToken(ring, "identity", terms, toIdentityClaims(identity));
    },
    verifyIdentityToken: (token, workspaceId) =>
      verifyToken(ring, "identity", identityParties(workspaceId, a2aUrl), token),

    webhookSecret: (secretHash) =>
      `whsec_${createHmac("sha256", webhookRoot).update(secretHash).digest("base64")}`,
  };
}
