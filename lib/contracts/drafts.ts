import { z } from "zod";
import { agentSpec } from "./agent-spec";
import { agent, agentInput } from "./agents";
import { defineRoutes, time } from "./route";

/** An agent's fields, so that what a GET returns can be changed and PUT back. */
export const draft = agentSpec.extend({
  /** Grows with each save, and is never used twice at one agent. */
  revision: z.int(),
  /** The live version that it was begun from. */
  fromVersion: z.int(),
  hasRemoteToken: agent.shape.hasRemoteToken,
  remoteAuth: agent.shape.remoteAuth,
  /** Its remote credentials, or its lack of any, are not the live version's. */
  hasOwnCredentials: z.boolean(),
  authorEmail: z.string(),
  savedAt: time,
});

/** What the sender last saw. Each that is given must still hold, or the answer is 409. */
const preconditions = z.object({
  baseVersion: z.int().optional(),
  /** 0 for no draft. */
  baseRevision: z.int().min(0).optional(),
});

export const draftRoutes = defineRoutes({
  getDraft: {
    method: "GET",
    path: "/agents/{id}/draft",
    access: "viewer",
    summary: "An agent's draft",
    response: draft,
  },
  saveDraft: {
    method: "PUT",
    path: "/agents/{id}/draft",
    access: "member",
    summary:
      "Save a draft beside the live version; with baseRevision, only if nobody has saved since that one",
    body: agentInput.extend(preconditions.shape),
    copiedFrom: agent,
    response: draft,
    warns: true,
  },
  discardDraft: {
    method: "DELETE",
    path: "/agents/{id}/draft",
    access: "member",
    summary: "Discard the draft; with baseRevision, only if it is still that one",
    query: z.object({ baseRevision: z.coerce.number().int().min(0).optional() }),
    warns: true,
  },
  promoteDraft: {
    method: "POST",
    path: "/agents/{id}/promote",
    access: "member",
    summary: "Make the draft the live version",
    body: preconditions,
    response: agent,
    warns: true,
  },
});

export type Draft = z.infer<typeof draft>;
export type Preconditions = z.infer<typeof preconditions>;
