/** The providers, MCP servers and other agents that an agent's spec names. */
import type { AgentSpec } from "@/lib/contracts/agent-spec";
import type { Tx } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import { listOf, named } from "../core/warnings";
import { readSpec } from "./versions";

interface Named {
  id: string;
  name: string;
}

function referencesOfRuntime({ runtime }: AgentSpec) {
  if (!("delegateAgentIds" in runtime)) return [];
  const agents = runtime.delegateAgentIds.map((id, i) => ({
    id,
    field: `runtime.delegateAgentIds[${i}]`,
    noun: "agent",
  }));
  if (runtime.kind !== "model") return agents;
  return [
    { id: runtime.providerId, field: "runtime.providerId", noun: "provider" },
    ...runtime.tools.map(({ serverId }, i) => ({
      id: serverId,
      field: `runtime.tools[${i}].serverId`,
      noun: "MCP server",
    })),
    ...agents,
  ];
}

const referencesOf = (spec: AgentSpec) => [
  ...referencesOfRuntime(spec),
  ...(spec.models ?? []).map(({ providerId: id }, i) => ({
    id,
    field: `models[${i}].providerId`,
    noun: "provider",
  })),
];

const refersTo = (spec: AgentSpec, id: string) => referencesOf(spec).some((reference) => reference.id === id);

async function findMissing(tx: Tx, workspaceId: string, spec: AgentSpec) {
  const references = referencesOf(spec);
  if (references.length === 0) return [];
  const query = {
    where: { workspaceId, id: { in: references.map(({ id }) => id) } },
    select: { id: true },
  } as const;
  const found: Record<string, { id: string }[]> = {
    provider: await tx.provider.findMany(query),
    "MCP server": await tx.mcpServer.findMany(query),
    agent: await tx.agent.findMany(query),
  };
  return references.filter(({ id, noun }) => !found[noun]?.some((row) => row.id === id));
}

/**
 * The spec without the tools, agents and models that were deleted since `source`, the version that it was made from.
 * Throws for anything else that is missing, and for the provider of a model agent, which cannot do without it.
 */
export async function resolveReferences(tx: Tx, workspaceId: string, given: AgentSpec, source?: AgentSpec) {
  const missing = await findMissing(tx, workspaceId, given);
  if (missing.length === 0) return { spec: given, warnings: [] as string[] };
  for (const { id, field, noun } of missing) {
    if (!source || !refersTo(source, id)) throw invalid(field, `This workspace has no such ${noun}`);
    if (field === "runtime.providerId")
      throw invalid(field, "This provider has been deleted. Choose another");
  }

  const isGone = (id: string) => missing.some((reference) => reference.id === id);
  const spec = { ...given, models: given.models?.filter(({ providerId }) => !isGone(providerId)) };
  const ofModels = (given.models ?? [])
    .filter(({ providerId }) => isGone(providerId))
    .map(({ model }) => `This version may no longer call ${model}, of a deleted provider.`);
  const { runtime } = spec;
  if (!("delegateAgentIds" in runtime)) return { spec, warnings: ofModels };

  const offered = runtime.kind === "model" ? runtime.tools : undefined;
  const lostTools = (offered ?? []).filter(({ serverId }) => isGone(serverId));
  const lostAgents = await tx.deletedName.findMany({
    where: { workspaceId, id: { in: runtime.delegateAgentIds.filter(isGone) } },
  });
  const tools = offered?.filter(({ serverId }) => !isGone(serverId));
  const delegateAgentIds = runtime.delegateAgentIds.filter((id) => !isGone(id));
  const warnings = [
    ...ofModels,
    lostTools.length > 0 && `This version leaves out ${named("tool", lostTools)}, of a deleted MCP server.`,
    lostAgents.length > 0 && `This version no longer delegates to ${named("deleted agent", lostAgents)}.`,
  ].filter((warning) => warning !== false);
  return { spec: { ...spec, runtime: { ...runtime, ...(tools && { tools }), delegateAgentIds } }, warnings };
}

async function versionsUsing(
  db: Tx,
  workspaceId: string,
  id: string,
  which: "current" | "draft" | "earlier",
) {
  const rows = await db.$queryRaw<(Named & { number: number; spec: string })[]>`
    SELECT a.id, a.name, v.number, v.spec
    FROM agents a JOIN agent_versions v ON v.agent_id = a.id AND CASE ${which}::text
      WHEN 'current' THEN v.number = a.version
      WHEN 'draft' THEN v.number = -a.draft_revision
      ELSE v.number > 0 AND v.number < a.version END
    WHERE a.workspace_id = ${workspaceId}::uuid AND a.id <> ${id}::uuid AND strpos(v.spec, ${id}) > 0
    ORDER BY a.name, v.number`;
  return rows.filter(({ spec }) => refersTo(readSpec(spec), id));
}

/** The other agents whose current version names the id, then those of which only the draft does. */
export async function agentsUsing(db: Tx, workspaceId: string, id: string): Promise<Named[]> {
  const live = await versionsUsing(db, workspaceId, id, "current");
  const drafts = (await versionsUsing(db, workspaceId, id, "draft"))
    .filter((draft) => !live.some((agent) => agent.id === draft.id))
    .map((draft) => ({ ...draft, name: `${draft.name} (draft)` }));
  return [...live, ...drafts];
}

/** The current specs of the agents that name the id. */
export const specsUsing = async (db: Tx, workspaceId: string, id: string) =>
  (await versionsUsing(db, workspaceId, id, "current")).map(({ spec }) => readSpec(spec));

/** The end of a warning about a provider or an MCP server. */
export async function usedBy(db: Tx, workspaceId: string, id: string): Promise<string> {
  const users = await agentsUsing(db, workspaceId, id);
  return users.length > 0 ? ` It is used by ${named("agent", users)}.` : "";
}

/** Throws if an agent uses the thing now. Otherwise names the versions that did, as "Writer (version 2)". */
export async function requireUnused(tx: Tx, workspaceId: string, { id, name }: Named) {
  const users = await agentsUsing(tx, workspaceId, id);
  if (users.length > 0) {
    const names = users.map((agent) => agent.name).join(", ");
    throw new BerthError("conflict", `${name} is used by ${names}. Change or delete those agents first.`);
  }
  const versions = await versionsUsing(tx, workspaceId, id, "earlier");
  const agents = new Map(versions.map((version) => [version.id, version.name]));
  return listOf(
    [...agents].map(([agentId, agentName]) => {
      const numbers = versions.flatMap((version) => (version.id === agentId ? String(version.number) : []));
      return `${agentName} (${numbers.length === 1 ? "version" : "versions"} ${listOf(numbers)})`;
    }),
  );
}
