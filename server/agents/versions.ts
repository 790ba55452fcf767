import { LRUCache } from "lru-cache";
import { agentSpec, type AgentSpec } from "@/lib/contracts/agent-spec";
import type { Tx } from "../core/database";
import type { AgentVersion } from "./agent-version";

/** Which revision of a draft a version's number stands for, if any. Drafts count down, and so use up no number. */
export const revisionOf = (number: number) => (number < 0 ? -number : undefined);

/** As a Card gives it: "3", or "draft-2". */
export const versionName = (number: number) => (number < 0 ? `draft-${-number}` : String(number));

/** The version that a key of the agent talks to. `findQueues` says the same in SQL. */
export const numberFor = (
  { usesDraft }: { usesDraft?: boolean },
  agent: { version: number; draftRevision: number | null },
) => (usesDraft && agent.draftRevision ? -agent.draftRevision : agent.version);

/** Parsing gives a version that was stored before a field existed that field's default. */
export const readSpec = (stored: string): AgentSpec => agentSpec.parse(JSON.parse(stored));

/** Versions never change, so a cached one is never stale. */
const cache = new LRUCache<string, AgentVersion>({ max: 1000 });

export async function findVersion(db: Tx, agentId: string, number: number): Promise<AgentVersion | null> {
  const cached = cache.get(`${agentId}/${number}`);
  if (cached) return cached;

  const row = await db.agentVersion.findUnique({
    where: { agentId_number: { agentId, number } },
    select: { spec: true, fromVersion: true, agent: { select: { workspaceId: true } } },
  });
  if (!row) return null;
  const version = {
    agentId,
    workspaceId: row.agent.workspaceId,
    number,
    spec: readSpec(row.spec),
    fromVersion: row.fromVersion ?? undefined,
  };
  // A transaction, which has no `$connect`, may have made the version itself, and may yet be rolled back.
  if ("$connect" in db) cache.set(`${agentId}/${number}`, version);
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

export async function findDraft(db: Tx, workspaceId: string, agentId: string): Promise<AgentVersion | null> {
  const agent = await db.agent.findFirst({
    where: { id: agentId, workspaceId },
    select: { draftRevision: true },
  });
  return agent?.draftRevision ? findVersion(db, agentId, -agent.draftRevision) : null;
}

/** What a key's next turn at an agent runs on. A delegated task has another agent's key, and so never gets a draft. */
export async function findVersionFor(db: Tx, keyId: string, agentId: string): Promise<AgentVersion | null> {
  const agent = await db.agent.findUnique({
    where: { id: agentId },
    select: { version: true, draftRevision: true },
  });
  if (!agent) return null;
  const usesDraft =
    !!agent.draftRevision && (await db.key.count({ where: { id: keyId, agentId, usesDraft: true } })) > 0;
  return findVersion(db, agentId, numberFor({ usesDraft }, agent));
}
