import type { Db, Tx } from "../core/database";

/** For an agent that is about to be deleted with its keys. */
export const keepNames = (tx: Tx, agentId: string) => tx.$executeRaw`
  INSERT INTO deleted_names (id, workspace_id, name)
  SELECT id, workspace_id, name FROM agents WHERE id = ${agentId}::uuid
  UNION ALL SELECT id, workspace_id, name FROM keys WHERE agent_id = ${agentId}::uuid
  ON CONFLICT DO NOTHING`;

/** Adds the names of each row's agent and key, and whether they have been deleted. */
export async function withNames<Row extends { agentId: string; keyId: string }>(db: Db, rows: Row[]) {
  const ids = [...new Set(rows.flatMap(({ agentId, keyId }) => [agentId, keyId]))];
  const found = await db.$queryRaw<{ id: string; name: string; deleted: boolean }[]>`
    SELECT * FROM (
      SELECT id, name, false AS deleted FROM agents
      UNION ALL SELECT id, name, false FROM keys
      UNION ALL SELECT id, name, true FROM deleted_names
    ) named WHERE id = ANY (${ids}::uuid[])`;
  const byId = new Map(found.map((each) => [each.id, each]));
  return rows.map((row) => {
    const [agent, key] = [byId.get(row.agentId), byId.get(row.keyId)];
    return {
      ...row,
      agentName: agent?.name ?? null,
      keyName: key?.name ?? null,
      agentDeleted: agent?.deleted ?? true,
      keyDeleted: key?.deleted ?? true,
    };
  });
}
