import { z } from "zod";
import { label } from "./fields";
import { defineRoutes, page, pageQuery, time } from "./route";

const connectorToken = z.object({
  id: z.uuid(),
  agentId: z.uuid(),
  name: z.string(),
  hint: z.string(),
  authorEmail: z.string(),
  lastUsedAt: time.nullable(),
  createdAt: time,
});

const connector = z.object({
  id: z.uuid(),
  tokenId: z.uuid(),
  tokenName: z.string(),
  /** `leaving` finishes its turns and takes no more. `away` has lost its connection, and may yet come back. */
  state: z.enum(["ready", "leaving", "away"]),
  host: z.string(),
  /** The module's file, or the A2A server's URL. */
  source: z.string(),
  codeVersion: z.string(),
  /** Why the latest edit was not loaded. */
  loadError: z.string().nullable(),
  /** The most that it runs at once. */
  turns: z.int(),
  runningTurns: z.int(),
  connectedAt: time,
  seenAt: time,
});

export const connectorRoutes = defineRoutes({
  createConnectorToken: {
    method: "POST",
    path: "/agents/{id}/connector-tokens",
    access: "member",
    summary: "Make a token with which `berth connect` does this agent's work; it is shown only once",
    body: z.object({ name: label }),
    response: connectorToken.extend({ token: z.string() }),
    status: 201,
    warns: true,
  },
  listConnectorTokens: {
    method: "GET",
    path: "/agents/{id}/connector-tokens",
    access: "viewer",
    summary: "An agent's connector tokens",
    query: pageQuery,
    response: page(connectorToken),
  },
  revokeConnectorToken: {
    method: "DELETE",
    path: "/connector-tokens/{id}",
    access: "member",
    summary: "Revoke a connector token, and cut off the connectors that use it",
  },
  listConnectors: {
    method: "GET",
    path: "/agents/{id}/connectors",
    access: "viewer",
    summary: "Who is connected for an agent",
    query: pageQuery,
    response: page(connector),
  },
});

export type Connector = z.infer<typeof connector>;
export type ConnectorToken = z.infer<typeof connectorToken>;
