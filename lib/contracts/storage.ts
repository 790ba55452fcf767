import { z } from "zod";
import { defineRoutes } from "./route";

export const storageRoutes = defineRoutes({
  getStorage: {
    method: "GET",
    path: "/storage",
    access: "viewer",
    summary: "What the workspace stores in files, and how much it may",
    response: z.object({
      files: z.int(),
      usedBytes: z.number(),
      /** Null for no limit. */
      limitBytes: z.number().nullable(),
      /** How long an ended task, and so its files, are kept. */
      retentionDays: z.number(),
    }),
  },
});
