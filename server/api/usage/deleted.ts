import type { PageQuery } from "@/lib/contracts/route";
import type { DeletedName } from "@/lib/contracts/usage";
import type { Actor } from "../../accounts/actor";
import { Prisma, type Db } from "../../core/database";
import { toPage } from "../../core/paging";

/** A name does not say whose it was. The audit log knows the agents, and the ledger each key that was used. */
export async function listDeleted(db: Db, { workspaceId }: Actor, query: PageQuery) {
  const rows = await db.$queryRaw<DeletedName[]>`
    SELECT d.id, name, used.agent_id AS "agentId" FROM deleted_names d
    LEFT JOIN LATERAL (
      SELECT agent_id FROM ledger WHERE key_id = d.id AND parent_task_id IS NULL ORDER BY id LIMIT 1) used ON true
    WHERE workspace_id = ${workspaceId}::uuid ${query.cursor ? Prisma.sql`AND d.id < ${query.cursor}::uuid` : Prisma.empty}
      AND (used.agent_id IS NOT NULL OR d.id::text IN (
        SELECT target_id FROM audit_entries WHERE workspace_id = ${workspaceId}::uuid AND action = 'agent.delete'))
    ORDER BY d.id DESC LIMIT ${query.limit + 1}`;
  return toPage(rows, query);
}
