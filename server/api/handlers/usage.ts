import type { usageRoutes } from "@/lib/contracts/usage";
import { audit } from "../../accounts/audit";
import { newestFirst, toPage } from "../../core/paging";
import { listRecoveries } from "../../tasks/reports/activity";
import type { ApiDeps, Handlers } from "../handler";
import { exportLedger, listLedger } from "../usage/ledger";
import { getUsage } from "../usage/usage";

const errorBy = { delivered: null, failed: { not: null } };

export const usageHandlers = ({ db, push }: ApiDeps): Handlers<typeof usageRoutes> => ({
  getUsage: ({ actor, query }) => getUsage(db, actor, query),
  listLedger: ({ actor, query }) => listLedger(db, actor, query),
  exportLedger: ({ actor, query }) => exportLedger(db, actor, query),

  listRecoveries: ({ actor, query }) => listRecoveries(db, actor.workspaceId, query),

  async listDeliveries({ actor: { workspaceId }, query }) {
    const { taskId, outcome } = query;
    const rows = await db.pushAttempt.findMany({
      ...newestFirst(query, { workspaceId, config: { taskId }, error: outcome && errorBy[outcome] }),
      include: { config: { select: { taskId: true, url: true } } },
    });
    return toPage(
      rows.map((row) => ({ ...row, ...row.config })),
      query,
    );
  },
  async redeliver({ actor, id }) {
    await push.redeliver(actor.workspaceId, id);
    await audit(db, actor, "delivery.repeat", id);
  },
});
