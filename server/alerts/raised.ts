/** The owner's view of the alerts that were raised, and of when they are. */
import type { AlertSettings, RaisedAlertQuery } from "@/lib/contracts/alerts";
import { noSuch, type Actor } from "../accounts/actor";
import { audit, changesOf } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Prisma, Tx } from "../core/database";
import { newestFirst, toPage } from "../core/paging";
import { hostOf } from "./destinations";
import { contentOf, describeAlert } from "./wording";

const include = {
  deliveries: { include: { destination: true }, orderBy: { destinationId: "asc" } },
} as const;
type AlertRow = Prisma.AlertGetPayload<{ include: typeof include }>;

function deliveryStateOf({ dueAt, error }: AlertRow["deliveries"][number]) {
  if (dueAt) return error ? "retrying" : "queued";
  return error ? "gave-up" : "delivered";
}

function stateOf({ resolvedAt, dismissedAt }: AlertRow) {
  if (resolvedAt) return "resolved";
  return dismissedAt ? "dismissed" : "open";
}

function show(core: Core, row: AlertRow) {
  const content = contentOf(row);
  const deliveries = row.deliveries.map(
    (delivery) =>
      ({
        ...delivery,
        host: hostOf(core, delivery.destination),
        state: deliveryStateOf(delivery),
        nextAttemptAt: delivery.lease ? null : delivery.dueAt,
      }) as const,
  );
  return { ...row, ...content, ...describeAlert(content), state: stateOf(row), deliveries } as const;
}

export async function listRaised(core: Core, { workspaceId }: Actor, query: RaisedAlertQuery) {
  const where = {
    workspaceId,
    type: query.type,
    ...(query.state && { resolvedAt: null, dismissedAt: null }),
  };
  const rows = await core.db.alert.findMany({ ...newestFirst(query, where), include });
  return toPage(
    rows.map((row) => show(core, row)),
    query,
  );
}

export const dismiss = ({ db }: Core, actor: Actor, id: string) =>
  db.$transaction(async (tx) => {
    const alert =
      (await tx.alert.findUnique({ where: { id, workspaceId: actor.workspaceId } })) ?? noSuch("alert");
    const { count } = await tx.alert.updateMany({
      where: { id, dismissedAt: null },
      data: { dismissedAt: new Date() },
    });
    if (count > 0) await audit(tx, actor, "alert.dismiss", id, { name: alert.type });
  });

export async function getSettings(db: Tx, { workspaceId }: Actor): Promise<AlertSettings> {
  const workspace = await db.workspace.findUniqueOrThrow({ where: { id: workspaceId } });
  return {
    thresholdPercent: workspace.alertThresholdPercent,
    failuresInARow: workspace.alertFailuresInARow,
    offlineSeconds: workspace.alertOfflineSeconds,
  };
}

export const updateSettings = ({ db }: Core, actor: Actor, change: Partial<AlertSettings>) =>
  db.$transaction(async (tx) => {
    const before = await getSettings(tx, actor);
    await tx.workspace.update({
      where: { id: actor.workspaceId },
      data: {
        alertThresholdPercent: change.thresholdPercent,
        alertFailuresInARow: change.failuresInARow,
        alertOfflineSeconds: change.offlineSeconds,
      },
    });
    await audit(tx, actor, "alert.settings", null, { changes: changesOf(before, change) });
    return getSettings(tx, actor);
  });
