import { endedStates } from "@/lib/task-state";
import { Prisma, type Tx } from "../core/database";

/** Each finds the breaches of one rule. A statement sees one moment, so they hold while Berth is running too. */
const rules = [
  Prisma.sql`
    SELECT format('Key %s has spent %s, but its ledger adds up to %s.', k.id, coalesce(b.spent::text, 'an unknown sum'), coalesce(l.total, 0))
    FROM keys k LEFT JOIN balances b ON b.key_id = k.id
    LEFT JOIN (SELECT key_id, sum(amount) AS total FROM ledger GROUP BY key_id) l ON l.key_id = k.id
    WHERE b.spent IS DISTINCT FROM coalesce(l.total, 0)`,
  Prisma.sql`
    SELECT format('Key %s holds %s, but its tasks hold %s.', key_id, b.held, coalesce(t.total, 0))
    FROM balances b LEFT JOIN (SELECT key_id, sum(held) AS total FROM tasks GROUP BY key_id) t USING (key_id)
    WHERE key_id IS NOT NULL AND b.held <> coalesce(t.total, 0)`,
  Prisma.sql`
    SELECT format('Customer %s has spent %s, but its ledger adds up to %s.', c.id, coalesce(b.spent::text, 'an unknown sum'), l.total)
    FROM customers c LEFT JOIN balances b ON b.customer_id = c.id,
    LATERAL (SELECT coalesce(sum(amount), 0) AS total FROM ledger WHERE customer_id = c.id) l
    WHERE b.spent IS DISTINCT FROM l.total`,
  Prisma.sql`
    SELECT format('Customer %s holds %s, but its tasks hold %s.', b.customer_id, b.held, t.total)
    FROM balances b, LATERAL (SELECT coalesce(sum(held), 0) AS total FROM tasks WHERE customer_id = b.customer_id) t
    WHERE b.customer_id IS NOT NULL AND b.held <> t.total`,
  Prisma.sql`
    SELECT format('%s has spent %s since %s, but its ledger adds up to %s.',
      coalesce('Key ' || b.key_id, 'Customer ' || b.customer_id), b.month_spent, to_char(b.month, 'YYYY-MM-DD'), l.total)
    FROM balances b, LATERAL (
      SELECT coalesce(sum(amount), 0) AS total FROM ledger
      WHERE (key_id = b.key_id OR customer_id = b.customer_id) AND created_at >= b.month
    ) l
    WHERE b.month IS NOT NULL AND b.month_spent <> l.total`,
  Prisma.sql`
    SELECT format('The statement of customer %s for %s says %s, but its ledger adds up to %s.',
      s.customer_id, to_char(s.month, 'YYYY-MM'), s.body::json ->> 'totalMicroUsd', l.total)
    FROM statements s, LATERAL (
      SELECT coalesce(sum(amount), 0) AS total FROM ledger
      WHERE customer_id = s.customer_id AND created_at >= s.month AND created_at < s.month + interval '1 month'
    ) l
    WHERE (s.body::json ->> 'totalMicroUsd')::numeric <> l.total`,
  Prisma.sql`
    SELECT DISTINCT format('Task %s is billed to another customer than its rows or its parent.', t.id)
    FROM tasks t LEFT JOIN ledger l ON l.task_id = t.id LEFT JOIN tasks p ON p.id = t.parent_id
    WHERE (l.id IS NOT NULL AND l.customer_id IS DISTINCT FROM t.customer_id)
      OR (p.id IS NOT NULL AND p.customer_id IS DISTINCT FROM t.customer_id)`,
  Prisma.sql`
    SELECT format('Task %s is %s, but still holds %s.', id, state, held)
    FROM tasks WHERE held <> 0 AND state = ANY (${endedStates}::text[])`,
  Prisma.sql`
    SELECT format('Task %s has spent %s, but its ledger adds up to %s.', t.id, t.spent, coalesce(l.total, 0))
    FROM tasks t LEFT JOIN (SELECT task_id, sum(amount) AS total FROM ledger GROUP BY task_id) l ON l.task_id = t.id
    WHERE t.spent <> coalesce(l.total, 0)`,
  Prisma.sql`
    SELECT format('Turn %s of task %s failed through no fault of the caller, but nets a charge of %s.', turn, task_id, sum(amount))
    FROM ledger GROUP BY task_id, turn HAVING bool_or(outcome = 'fault') AND sum(amount) <> 0`,
  Prisma.sql`
    SELECT format('Task %s is %s, but was charged its price.', t.id, t.state)
    FROM tasks t JOIN ledger l ON l.idempotency_key = t.id::text WHERE t.state NOT IN ('working', 'completed')
      -- A whole answer is paid for, whatever became of a message that followed it.
      AND (SELECT count(*) FROM task_events WHERE task_id = t.id AND starts_with(body, '{"type":"message"')) < 2`,
  Prisma.sql`
    SELECT format('Task %s should have events 1 to %s, but has %s, up to %s.', t.id, t.seq, coalesce(e.count, 0), coalesce(e.last, 0))
    FROM tasks t LEFT JOIN (SELECT task_id, count(*), max(seq) AS last FROM task_events GROUP BY task_id) e ON e.task_id = t.id
    WHERE e.count IS DISTINCT FROM t.seq OR e.last <> t.seq`,
  Prisma.sql`
    SELECT format('Task %s is missing the file %s: %s of its bytes are stored.', u.task_id, u.file_id, coalesce(c.bytes, 0))
    FROM file_uses u LEFT JOIN files f ON f.id = u.file_id
    LEFT JOIN (SELECT file_id, sum(octet_length(bytes)) AS bytes FROM file_chunks GROUP BY file_id) c USING (file_id)
    WHERE u.task_id IS NOT NULL AND (c.bytes = f.bytes) IS NOT TRUE`,
  Prisma.sql`
    SELECT format('The file %s is orphaned: no task uses it.', id)
    FROM (SELECT id FROM files UNION SELECT file_id FROM file_chunks) f
    WHERE NOT EXISTS (SELECT FROM file_uses WHERE file_id = f.id)`,
];

/** One line for each breach, up to a hundred of a kind. Amounts are micro-USD. */
export async function checkBooks(db: Tx): Promise<string[]> {
  const breaches: string[] = [];
  for (const rule of rules) {
    const rows = await db.$queryRaw<
      { line: string }[]
    >`SELECT line FROM (${rule}) AS breaches (line) LIMIT 100`;
    breaches.push(...rows.map(({ line }) => line));
  }
  return breaches;
}
