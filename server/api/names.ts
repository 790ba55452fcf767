import type { Db } from "../core/database";

const distinct = <Row>(rows: Row[], pick: (row: Row) => string) => ({
  id: { in: [...new Set(rows.map(pick))] },
});

/** Adds the names of each row's agent and key. The ledger outlives both, so either may be null. */
export async function withNames<Row extends { agentId: string; keyId: string }>(db: Db, rows: Row[]) {
  const select = { id: true, name: true } as const;
  const [agents, keys] = await Promise.all([
    db.agent.findMany({ where: distinct(rows, (row) => row.agentId), select }),
    db.key.findMany({ where: distinct(rows, (row) => row.keyId), select }),
  ]);
  const names = new Map([...agents, ...keys].map(({ id, name }) => [id, name]));
  return rows.map((row) => ({
    ...row,
    agentName: names.get(row.agentId) ?? null,
    keyName: names.get(row.keyId) ?? null,
  }));
}
