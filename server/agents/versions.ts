import { LRUCache } from "lru-cache";
import { agentSpec, type AgentSpec } from "@/lib/contracts/agent-spec";
import type { Tx } from "../core/database";

export interface AgentVersion {
  agentId: string;
  workspaceId: string;
  number: number;
  spec: AgentSpec;
}

/** Parsing gives a version that was stored before a field existed that field's default. */
export const readSpec = (stored: string): AgentSpec => agentSpec.parse(JSON.parse(stored));

/** Versions never change, so a cached one is never stale. */
const cache = new LRUCache<string, AgentVersion>({ max: 1000 });

export async function findVersion(db: Tx, agentId: string, number: number): Promise<AgentVersion | null> {
  const cached = cache.get(`${agentId}/${number}`);
  if (cached) return cached;

  const row = await db.agentVersion.findUnique({
    where: { agentId_number: { agentId, number } },
    select: { spec: true, agent: { select: { workspaceId: true } } },
  });
  if (!row) return null;
  const version = { agentId, workspaceId: row.agent.workspaceId, number, spec: readSpec(row.spec) };
  cache.set(`${agentId}/${number}`, version);
  return version;
}

export async function findCurrentVersion(
  db: Tx,
  workspaceId: string,
  agentId: string,
): Promise<AgentVersion | null> {
  const agent = await db.agent.findFirst({ where: { id: agentId, workspaceId }, select: { version: true } });
  return agent && findVersion(db, agentId, agent.version);
}
