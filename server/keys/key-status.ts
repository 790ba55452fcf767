import { isLive, type KeyValidity } from "../signing/key-validity";

export function statusOf(key: KeyValidity) {
  if (isLive(key)) return "active" as const;
  return key.revokedAt ? ("revoked" as const) : ("expired" as const);
}

/** The condition for an active key. */
export const activeKeys = () => ({
  revokedAt: null,
  OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }],
});

export const callersKeys = () => ({ ...activeKeys(), isPlayground: false });
