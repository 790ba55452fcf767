import { isLive, type KeyValidity } from "../signing/key-validity";

export function statusOf(key: KeyValidity) {
  if (isLive(key)) return "active" as const;
  return key.revokedAt ? ("revoked" as const) : ("expired" as const);
}
