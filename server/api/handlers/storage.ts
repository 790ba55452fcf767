import type { storageRoutes } from "@/lib/contracts/storage";
import { findStorage } from "../../files/uses";
import type { ApiDeps, Handlers } from "../handler";

export const storageHandlers = ({ db, config }: ApiDeps): Handlers<typeof storageRoutes> => ({
  getStorage: async ({ actor }) => ({
    ...(await findStorage(db, actor.workspaceId)),
    limitBytes: config.BERTH_MAX_WORKSPACE_BYTES || null,
    retentionDays: config.BERTH_RETENTION_DAYS,
  }),
});
