/** What sessions and API tokens have in common. */
import { hasRole, roles } from "@/lib/contracts/route";
import type { Tx } from "../core/database";

/** The last use is kept to the minute, so that reading does not mean writing. */
export const isUseStale = ({ lastUsedAt }: { lastUsedAt: Date | null }) =>
  Date.now() - (lastUsedAt?.getTime() ?? 0) > 60_000;

export const unexpired = () => ({ OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] });

const changingRoles = roles.filter((role) => hasRole(role, "member"));

/** Whether the session or API token with this id may still change things in the workspace. */
export async function actsAsMember(db: Tx, workspaceId: string, id: string): Promise<boolean> {
  const memberships = await db.membership.count({
    where: {
      workspaceId,
      role: { in: changingRoles },
      OR: [{ apiTokens: { some: { id, ...unexpired() } } }, { user: { sessions: { some: { id } } } }],
    },
  });
  return memberships > 0;
}
