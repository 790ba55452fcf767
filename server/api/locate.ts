import { noSuch, type Account } from "../accounts/actor";
import type { Core } from "../core/core";
import { findTaskOwners } from "../tasks/reports/owners";

/** Looks only in the account's own workspaces, so that a foreign id still equals a missing one. */
export async function locate({ db }: Core, { workspaces }: Account, id: string) {
  const ids = workspaces.map((workspace) => workspace.id);
  const query = { where: { id, workspaceId: { in: ids } }, select: { workspaceId: true } };
  const found =
    (await findTaskOwners(db, ids, id)) ??
    (await db.agent.findFirst(query)) ??
    (await db.key.findFirst(query)) ??
    (await db.customer.findFirst(query));
  return (
    workspaces.find((workspace) => workspace.id === found?.workspaceId) ??
    noSuch("task, agent, key or customer")
  );
}
