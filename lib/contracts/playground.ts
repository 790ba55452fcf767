import { z } from "zod";
import { defineRoutes, time } from "./route";

export const playgroundRoutes = defineRoutes({
  openPlayground: {
    method: "POST",
    path: "/agents/{id}/playground",
    access: "member",
    summary: "A short-lived A2A access token of the agent's playground key",
    response: z.object({ keyId: z.uuid(), token: z.string(), expiresAt: time }),
  },
});
