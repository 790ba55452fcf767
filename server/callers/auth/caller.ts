import type { Identity } from "@/lib/content";
import type { AgentVersion } from "../../agents/agent-version";
import { BerthError } from "../../core/errors";
import { isLive, liveSecretHashes, type KeyValidity } from "../../signing/key-validity";

/** The headers of a request or an upgrade, or gRPC's metadata. Names are asked for in lower case. */
export interface HeaderReader {
  get(name: string): string | null | undefined;
}

/** What a caller's access rests on, besides the key being live. It holds nothing that could be presented again. */
export interface Grant {
  /** The secret that was shown, or that a token was issued for. */
  secretId?: string;
  /** The session or API token that a playground token was fetched with, which must go on acting as a member. */
  sponsorId?: string;
  /** The chat link that a visitor came by. */
  chatLinkId?: string;
  /** The trusted issuer that vouched for the caller. */
  issuerId?: string;
  /** When the first of the tokens that were shown runs out, in milliseconds since the epoch. */
  expiresAt?: number;
}

export interface Caller {
  keyId: string;
  workspaceId: string;
  /** The agent's live version, or its draft for a key that uses that. */
  agent: AgentVersion;
  /** Empty for all of the agent's skills. */
  skillIds: string[];
  /** The end user, when a verified token named one. */
  identity?: Identity;
  /** The wire inspector is on for the key. */
  inspected: boolean;
  grant: Grant;
}

export interface TrustedIssuer {
  issuer: string;
  jwksUrl: string;
  subject: string | null;
  audience: string;
  trusted: boolean;
}

export const secretIdOf = (secretHash: string) => secretHash.slice(0, 12);

export const issuerIdOf = ({ issuer, jwksUrl, subject }: TrustedIssuer) =>
  JSON.stringify([issuer, jwksUrl, subject]);

/** Whether the key still honours the grant. A token running out does not count: that ends no open stream. */
export function honours(
  key: KeyValidity & { trustedIssuer: TrustedIssuer | null; chatTokenHash: string | null },
  grant: Grant,
): boolean {
  if (!isLive(key)) return false;
  if (grant.chatLinkId) return secretIdOf(key.chatTokenHash ?? "") === grant.chatLinkId;
  if (grant.issuerId) return key.trustedIssuer !== null && issuerIdOf(key.trustedIssuer) === grant.issuerId;
  return !grant.secretId || liveSecretHashes(key).some((hash) => secretIdOf(hash) === grant.secretId);
}

export const unauthenticated = (message: string) => new BerthError("unauthenticated", message);

/** One answer for every case, so that a guess learns nothing. */
export const notAccepted = () =>
  unauthenticated("The credential was not accepted: it is unknown, revoked, replaced or expired.");
