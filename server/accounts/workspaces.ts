import type { Workspace } from "@/lib/contracts/accounts";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { actIn, currentWorkspace, type Account, type Actor } from "./actor";
import { audit, changesOf } from "./audit";

export type Joiner = Pick<Account, "userId" | "email">;

export async function foundWorkspace(tx: Tx, { userId, email }: Joiner, name: string): Promise<Workspace> {
  const { id } = await tx.workspace.create({
    data: { name, memberships: { create: { userId, role: "owner" } } },
  });
  await audit(tx, { workspaceId: id, email }, "workspace.create", id, { name });
  return { id, name, role: "owner" };
}

export const createWorkspace = ({ db }: Core, account: Account, name: string) =>
  db.$transaction((tx) => foundWorkspace(tx, account, name));

export const renameWorkspace = ({ db }: Core, actor: Actor, name: string) =>
  db.$transaction(async (tx): Promise<Workspace> => {
    const id = actor.workspaceId;
    const before = await tx.workspace.findUniqueOrThrow({ where: { id } });
    await tx.workspace.update({ where: { id }, data: { name } });
    await audit(tx, actor, "workspace.rename", id, { name, changes: changesOf(before, { name }) });
    return { id, name, role: actor.role };
  });

export async function switchWorkspace({ db }: Core, account: Account, wantedId: string): Promise<void> {
  const { userId, workspaceId } = actIn(account, wantedId);
  await db.user.update({ where: { id: userId }, data: { chosenWorkspaceId: workspaceId } });
}

export async function describeAccount({ db }: Core, account: Account, wantedWorkspaceId?: string) {
  const user = await db.user.findUniqueOrThrow({
    where: { id: account.userId },
    include: { identities: true },
  });
  return {
    ...user,
    hasPassword: user.passwordHash !== null,
    identities: user.identities.map(({ provider }) => provider),
    workspace: currentWorkspace(account, wantedWorkspaceId),
    workspaces: account.workspaces,
  };
}
