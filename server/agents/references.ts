/** The providers, MCP servers and other agents that an agent's spec names. */
import type { AgentSpec } from "@/lib/contracts/agent-spec";
import type { Tx } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import { readSpec } from "./versions";

function referencesOf({ runtime }: AgentSpec) {
  if (runtime.kind !== "model") return [];
  return [
    { id: runtime.providerId, field: "runtime.providerId", noun: "provider" },
    ...runtime.tools.map(({ serverId }, i) => ({
      id: serverId,
      field: `runtime.tools[${i}].serverId`,
      noun: "MCP server",
    })),
    ...runtime.delegateAgentIds.map((id, i) => ({
      id,
      field: `runtime.delegateAgentIds[${i}]`,
      noun: "agent",
    })),
  ];
}

export async function checkReferences(tx: Tx, workspaceId: string, spec: AgentSpec): Promise<void> {
  const references = referencesOf(spec);
  if (references.length === 0) return;
  const query = {
    where: { workspaceId, id: { in: references.map(({ id }) => id) } },
    select: { id: true },
  } as const;
  const found: Record<string, { id: string }[]> = {
    provider: await tx.provider.findMany(query),
    "MCP server": await tx.mcpServer.findMany(query),
    agent: await tx.agent.findMany(query),
  };
  const missing = references.find(({ id, noun }) => !found[noun]?.some((row) => row.id === id));
  if (missing) throw invalid(missing.field, `This workspace has no such ${missing.noun}`);
}

/** The agents whose current version names the id. */
export async function agentsUsing(db: Tx, workspaceId: string, id: string) {
  const rows = await db.$queryRaw<{ id: string; name: string; spec: string }[]>`
    SELECT a.id, a.name, v.spec
    FROM agents a JOIN agent_versions v ON v.agent_id = a.id AND v.number = a.version
    WHERE a.workspace_id = ${workspaceId}::uuid AND strpos(v.spec, ${id}) > 0
    ORDER BY a.name`;
  return rows.filter(({ spec }) => referencesOf(readSpec(spec)).some((reference) => reference.id === id));
}

export async function requireUnused(tx: Tx, workspaceId: string, { id, name }: { id: string; name: string }) {
  const users = await agentsUsing(tx, workspaceId, id);
  if (users.length === 0) return;
  const names = users.map((agent) => agent.name).join(", ");
  throw new BerthError("conflict", `${name} is used by ${names}. Change or delete those agents first.`);
}
