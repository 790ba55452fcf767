import type { deliveryRoutes } from "@/lib/contracts/deliveries";
import { audit } from "../../accounts/audit";
import { newestFirst, toPage } from "../../core/paging";
import type { ApiDeps, Handlers } from "../handler";

const errorBy = { delivered: null, failed: { not: null } };

export const deliveryHandlers = ({ db, push }: ApiDeps): Handlers<typeof deliveryRoutes> => ({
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
