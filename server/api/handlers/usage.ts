import type { usageRoutes } from "@/lib/contracts/usage";
import { listRecoveries } from "../../tasks/reports/activity";
import type { ApiDeps, Handlers } from "../handler";
import { listDeleted } from "../usage/deleted";
import { exportLedger, listLedger } from "../usage/ledger";
import { getUsage } from "../usage/usage";

export const usageHandlers = ({ db }: ApiDeps): Handlers<typeof usageRoutes> => ({
  getUsage: ({ actor, query }) => getUsage(db, actor, query),
  listLedger: ({ actor, query }) => listLedger(db, actor, query),
  exportLedger: ({ actor, query }) => exportLedger(db, actor, query),
  listDeleted: ({ actor, query }) => listDeleted(db, actor, query),

  listRecoveries: ({ actor, query }) => listRecoveries(db, actor.workspaceId, query),
});
