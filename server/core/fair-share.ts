/** Whom work is done for. */
export interface Tenant {
  workspaceId: string;
  keyId: string;
}

/** For every twenty slots that a workspace holds it leaves one free, and so does a key. */
export const slotsPerSpare = 20;

/**
 * How many of `limit` slots must stay free for others when a key takes one more. Work that is under way is never
 * pushed aside, and may hang, so this is what lets a newcomer start at once. A small pool spares a single slot.
 */
export const slotsToLeave = (limit: number, heldByWorkspace: number, heldByKey: number) =>
  Math.ceil(heldByKey / slotsPerSpare) + (limit < 8 ? 0 : Math.ceil(heldByWorkspace / slotsPerSpare));
