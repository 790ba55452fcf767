import type { TriggerDefinition } from "@/lib/contracts/triggers";
import { noSuch, type Actor } from "../accounts/actor";
import type { Prisma, Tx } from "../core/database";

export type TriggerRow = Prisma.TriggerGetPayload<object>;

export type StoredTrigger<Definition = TriggerDefinition> = Omit<TriggerRow, "definition"> & {
  definition: Definition;
};

/** Whoever names a narrower `Definition` has found the row by a column that only that kind has. */
export const fromRow = <Definition = TriggerDefinition>(row: TriggerRow): StoredTrigger<Definition> => ({
  ...row,
  definition: JSON.parse(row.definition),
});

export const requireTrigger = async (db: Tx, { workspaceId }: Actor, id: string) =>
  fromRow((await db.trigger.findUnique({ where: { id, workspaceId } })) ?? noSuch("trigger"));
