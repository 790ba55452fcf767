import { z } from "zod";
import type { JsonObject } from "../content";
import { agentSpec, connectedRuntime, modelRuntime, moduleRuntime, remoteRuntime, skill } from "./agent-spec";
import { headerName, httpUrl, id } from "./fields";
import { wishedHandle } from "./handles";
import {
  attempt,
  credential,
  defineRoutes,
  numberedPageQuery,
  page,
  pageQuery,
  time,
  verbatim,
} from "./route";

const secret = credential.min(1, "Must not be empty");

export const bearerAuth = z.object({ type: z.literal("bearer") });
export const headerAuth = z.object({
  type: z.literal("header"),
  name: headerName.refine(
    (name) =>
      !/^(a2a-version|accept|berth-identity|connection|content-.*|expect|host|keep-alive|transfer-encoding|upgrade)$/i.test(
        name,
      ),
    "Must not be a header that HTTP or A2A itself uses",
  ),
});
const oauthAuth = z.object({ type: z.literal("oauth"), tokenUrl: httpUrl, scope: credential.optional() });
const clientText = z.string().trim().min(1, "Must not be empty").max(2000);
export const oauthClient = oauthAuth.extend({ clientId: clientText });

/** Credentials that a Card asks for, less what only the owner knows. */
export const wantedAuth = z.discriminatedUnion("type", [bearerAuth, headerAuth, oauthAuth]);

export const remoteAuth = z.discriminatedUnion("type", [
  bearerAuth.extend({ token: secret }),
  headerAuth.extend({ token: secret }),
  oauthClient.extend({ clientSecret: clientText }),
]);

/** Stored credentials, less their secret. */
export const shownAuth = z.discriminatedUnion("type", [bearerAuth, headerAuth, oauthClient]);

export function describeAuth(auth: WantedAuth): string {
  if (auth.type === "oauth") return "OAuth client credentials";
  return auth.type === "header" ? `a key in the header ${auth.name}` : "a bearer token";
}

/** `auth` is kept beside the agent's versions. Left out, what is stored for these URLs stays; null clears it. */
export const remoteInput = remoteRuntime.extend({ auth: remoteAuth.nullish() });

export const agentInput = agentSpec.extend({
  runtime: z.discriminatedUnion("kind", [modelRuntime, remoteInput, moduleRuntime, connectedRuntime]),
});

const slug = z
  .string()
  .trim()
  .toLowerCase()
  .max(64)
  .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, "Must be letters and digits, joined by single hyphens");

/** The current version's fields, so that what a GET returns can be changed and PUT back. */
export const agent = agentSpec.extend({
  id: z.uuid(),
  handle: z.string(),
  version: z.int(),
  /** Set while it has a draft. */
  draftRevision: z.int().nullable(),
  /** Set while the agent is public. */
  slug: z.string().nullable(),
  publicCardUrl: z.string().nullable(),
  isRoot: z.boolean(),
  /** Set while it takes no new tasks. */
  pausedAt: time.nullable(),
  /** Whether credentials of any type are stored. */
  hasRemoteToken: z.boolean(),
  remoteAuth: shownAuth.nullable(),
  /** Not counting the playground's. */
  activeKeys: z.int(),
  createdAt: time,
  updatedAt: time,
});

export const agentVersion = z.object({
  number: z.int(),
  spec: agentSpec,
  authorEmail: z.string(),
  createdAt: time,
});

const agentDeletion = z.object({
  versions: z.int(),
  activeKeys: z.int(),
  /** The agent's own. */
  tasks: z.int(),
  /** Those of them that are canceled. */
  openTasks: z.int(),
  /** Those of them that it did for other agents, which stay with their parents. */
  keptTasks: z.int(),
  /** What other agents did for its callers, which goes too. */
  childTasks: z.int(),
  /** The agents that delegate to it. */
  calledBy: z.array(z.object({ id: z.uuid(), name: z.string() })),
});

const agentModule = z.object({
  name: z.string(),
  description: z.string(),
  builtIn: z.boolean(),
  skills: z.array(skill),
  defaultOptions: verbatim<JsonObject>("The options that it has when given none"),
  optionsSchema: verbatim<JsonObject>("A JSON Schema of its options").nullable(),
});

export const remoteInspection = attempt({
  name: z.string(),
  description: z.string(),
  /** Where its Card was found. */
  cardUrl: z.string(),
  endpoint: z.string(),
  protocolVersion: z.string(),
  streaming: z.boolean(),
  wantedAuth: z.array(wantedAuth),
  /** Ready to be saved as the agent's own. */
  skills: z.array(skill),
  inputModes: z.array(z.string()).optional(),
  outputModes: z.array(z.string()).optional(),
  warnings: z.array(z.string()),
});

export const card = verbatim<JsonObject>("An A2A 1.0 Agent Card, unsigned");

export const agentRoutes = defineRoutes({
  createAgent: {
    method: "POST",
    path: "/agents",
    access: "member",
    summary: "Create an agent",
    body: agentInput.extend(wishedHandle),
    response: agent,
    status: 201,
    warns: true,
  },
  listAgents: {
    method: "GET",
    path: "/agents",
    access: "viewer",
    summary: "The agents",
    query: pageQuery,
    response: page(agent),
  },
  getAgent: { method: "GET", path: "/agents/{id}", access: "viewer", summary: "One agent", response: agent },
  updateAgent: {
    method: "PUT",
    path: "/agents/{id}",
    access: "member",
    summary: "Save a new version; with baseVersion, only if nobody has saved since that one",
    body: agentInput.extend({ baseVersion: z.int().optional() }),
    response: agent,
    warns: true,
  },
  previewAgentDeletion: {
    method: "GET",
    path: "/agents/{id}/deletion",
    access: "member",
    summary: "What deleting the agent would take with it",
    response: agentDeletion,
  },
  deleteAgent: {
    method: "DELETE",
    path: "/agents/{id}",
    access: "member",
    summary: "Delete an agent with its keys and tasks; the ledger stays",
    warns: true,
  },
  listAgentVersions: {
    method: "GET",
    path: "/agents/{id}/versions",
    access: "viewer",
    summary: "An agent's versions",
    query: numberedPageQuery,
    response: page(agentVersion),
  },
  rollBackAgent: {
    method: "POST",
    path: "/agents/{id}/rollback",
    access: "member",
    summary: "Save an earlier version again, as a new one",
    body: z.object({
      version: z.int32().min(1),
      /** In place of the version's own, which may have been deleted. */
      providerId: id.optional(),
    }),
    response: agent,
    warns: true,
  },
  pauseAgent: {
    method: "POST",
    path: "/agents/{id}/pause",
    access: "member",
    summary: "Refuse new tasks; reads and open tasks go on",
    response: agent,
    warns: true,
  },
  resumeAgent: {
    method: "POST",
    path: "/agents/{id}/resume",
    access: "member",
    summary: "Take new tasks again",
    response: agent,
  },
  publishAgent: {
    method: "PUT",
    path: "/agents/{id}/publication",
    access: "member",
    summary: "Make an agent's Card public under a slug, or with null private again",
    body: z.object({ slug: slug.nullable() }),
    response: agent,
    warns: true,
  },
  setRootAgent: {
    method: "PUT",
    path: "/root-agent",
    access: "admin",
    summary: "Put a public agent at the root well-known path, or with null none",
    body: z.object({ slug: slug.nullable() }),
  },
  previewCard: {
    method: "POST",
    path: "/card-preview",
    access: "viewer",
    summary: "The Card that an unsaved agent would have",
    body: agentSpec.extend({
      version: z.int().min(1).default(1),
      /** The agent that is being edited, for what its connectors have declared. */
      agentId: id.optional(),
    }),
    response: card,
  },
  listModules: {
    method: "GET",
    path: "/modules",
    access: "viewer",
    summary: "The modules that an agent can run",
    response: page(agentModule),
  },
  inspectRemote: {
    method: "POST",
    path: "/remote-inspection",
    access: "member",
    summary:
      "Find the A2A agent at a URL; with agentId, using the credentials stored for that agent or its draft",
    body: remoteInput
      .omit({ kind: true })
      .extend({ agentId: id.optional(), forDraft: z.boolean().optional() }),
    response: remoteInspection,
  },
});

export type Agent = z.infer<typeof agent>;
export type AgentInput = z.infer<typeof agentInput>;
export type RemoteInput = z.infer<typeof remoteInput>;
export type RemoteAuth = z.infer<typeof remoteAuth>;
export type WantedAuth = z.infer<typeof wantedAuth>;
export type AgentVersion = z.infer<typeof agentVersion>;
export type RemoteInspection = z.infer<typeof remoteInspection>;
