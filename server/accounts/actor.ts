import type { Workspace } from "@/lib/contracts/accounts";
import type { Role } from "@/lib/contracts/route";
import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";

/** Who has signed in. */
export interface Account {
  userId: string;
  email: string;
  isAdmin: boolean;
  /** Those that the credential reaches, oldest membership first. An API token reaches one. */
  workspaces: Workspace[];
  chosenWorkspaceId: string | null;
  /** What it signed in with. Neither is set for a password that came with the request. */
  sessionId?: string;
  tokenId?: string;
  /** Set for an API token that is held to a role, which `workspaces` then shows at most. */
  tokenRole?: Role;
}

/** An account at work in one workspace. */
export interface Actor extends Account {
  workspaceId: string;
  role: Role;
}

export async function findAccount(
  db: Tx,
  userId: string,
  tokenWorkspaceId?: string,
): Promise<Account | null> {
  const user = await db.user.findUnique({
    where: { id: userId },
    include: {
      memberships: {
        where: { workspaceId: tokenWorkspaceId },
        include: { workspace: true },
        orderBy: { createdAt: "asc" },
      },
    },
  });
  if (!user) return null;
  const { email, isAdmin, chosenWorkspaceId } = user;
  const workspaces = user.memberships.map(({ workspace: { id, name }, role }) => ({
    id,
    name,
    role: role as Role,
  }));
  return { userId, email, isAdmin, workspaces, chosenWorkspaceId };
}

/** One error for what does not exist and for what belongs to another workspace. */
export function noSuch(noun: string): never {
  throw new BerthError("not-found", `There is no such ${noun}.`);
}

/** Through the account's password or memberships, a token could get past its role. */
export function requireWholeAccount({ tokenRole }: Account): void {
  if (tokenRole)
    throw new BerthError("forbidden", "A token with a role of its own cannot change its account.");
}

export function currentWorkspace(
  { workspaces, chosenWorkspaceId }: Account,
  wantedId?: string,
): Workspace | null {
  if (wantedId) return workspaces.find(({ id }) => id === wantedId) ?? noSuch("workspace");
  return workspaces.find(({ id }) => id === chosenWorkspaceId) ?? workspaces[0] ?? null;
}

export function actIn(account: Account, wantedId?: string): Actor {
  const workspace = currentWorkspace(account, wantedId);
  if (!workspace)
    throw new BerthError("forbidden", "This account has no workspace. Create or join one first.");
  return { ...account, workspaceId: workspace.id, role: workspace.role };
}
