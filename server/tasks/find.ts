import { validate as isUuid } from "uuid";
import { toColumn } from "../core/columns";
import type { Scope } from "./engine";
import type { EngineDeps } from "./deps";
import { taskNotFound } from "./refusals";
import type { Task } from "./task";

export async function findAliased(
  { db }: EngineDeps,
  keyId: string,
  alias: string,
): Promise<string | undefined> {
  return (await db.task.findFirst({ where: { keyId, alias: toColumn(alias) }, select: { id: true } }))?.id;
}

/** Tries `attempt` with the id as it stands, and then with the id of the key's task that has it as an alias. */
export async function withTaskId<Result>(
  deps: EngineDeps,
  scope: Scope,
  idOrAlias: string,
  attempt: (id: string) => Promise<Result | undefined>,
): Promise<Result> {
  const direct = isUuid(idOrAlias) ? await attempt(idOrAlias) : undefined;
  if (direct) return direct;
  const id = "keyId" in scope ? await findAliased(deps, scope.keyId, idOrAlias) : undefined;
  const aliased = id && (await attempt(id));
  if (aliased) return aliased;
  throw taskNotFound();
}

/** Only the scope's own field: it may be part of a larger object, such as a caller. */
export const refIn = (scope: Scope, id: string) =>
  "keyId" in scope ? { id, keyId: scope.keyId } : { id, workspaceId: scope.workspaceId };

export const getTask = (deps: EngineDeps, scope: Scope, idOrAlias: string): Promise<Task> =>
  withTaskId(deps, scope, idOrAlias, (id) => deps.store.load(refIn(scope, id)));
