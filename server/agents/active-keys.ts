/** The condition for an active key. */
export const activeKeys = () => ({
  revokedAt: null,
  OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }],
});

export const callersKeys = () => ({ ...activeKeys(), isPlayground: false, isTest: false });
