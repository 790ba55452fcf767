/** Whether a caller's key, and which of its secrets, may still be used. Callers and webhooks go by the same rules. */

export const validityColumns = {
  secretHash: true,
  previousSecretHash: true,
  previousSecretExpiresAt: true,
  expiresAt: true,
  revokedAt: true,
} as const;

export interface KeyValidity {
  secretHash: string;
  previousSecretHash: string | null;
  previousSecretExpiresAt: Date | null;
  expiresAt: Date | null;
  revokedAt: Date | null;
}

export const isAhead = (time: Date | null) => time !== null && time.getTime() > Date.now();

export const isLive = (key: KeyValidity) => !key.revokedAt && (!key.expiresAt || isAhead(key.expiresAt));

/** The current secret, and the one before it during a rotation's grace period. */
export const liveSecretHashes = (key: KeyValidity) =>
  key.previousSecretHash && isAhead(key.previousSecretExpiresAt)
    ? [key.secretHash, key.previousSecretHash]
    : [key.secretHash];
