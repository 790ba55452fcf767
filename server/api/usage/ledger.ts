import { Readable } from "node:stream";
import type { PageQuery } from "@/lib/contracts/route";
import type { LedgerFilter } from "@/lib/contracts/usage";
import type { Actor } from "../../accounts/actor";
import { findPaidFamily } from "../../billing/ledger";
import type { Db } from "../../core/database";
import { newestFirst, toPage } from "../../core/paging";
import { attachment } from "../attachment";
import { csvType, toCsv } from "../csv";
import { withNames } from "../names";

export async function listLedger(db: Db, { workspaceId }: Actor, query: LedgerFilter & PageQuery) {
  const { cursor, limit, from, to, partOf, ...equal } = query;
  const inFamily = partOf && { OR: [{ taskId: { in: await findPaidFamily(db, partOf) } }] };
  const rows = await db.ledgerEntry.findMany(
    newestFirst(query, { ...equal, ...inFamily, workspaceId, createdAt: { gte: from, lt: to } }),
  );
  return toPage(
    await withNames(
      db,
      rows.map((row) => ({ ...row, amountMicroUsd: row.amount, providerCostMicroUsd: row.providerCost })),
    ),
    query,
  );
}

const columns = {
  createdAt: "time_utc",
  kind: "kind",
  amountUsd: "amount_usd",
  amountMicroUsd: "amount_micro_usd",
  agentName: "agent",
  keyName: "key",
  inputTokens: "input_tokens",
  outputTokens: "output_tokens",
  estimated: "estimated",
  outcome: "outcome",
  turn: "turn",
  step: "step",
  taskId: "task_id",
  agentId: "agent_id",
  keyId: "key_id",
  idempotencyKey: "idempotency_key",
  parentTaskId: "parent_task_id",
  cacheReadTokens: "cache_read_tokens",
  cacheWriteTokens: "cache_write_tokens",
  reasoningTokens: "reasoning_tokens",
  cut: "cut",
  via: "via",
  customerId: "customer_id",
  model: "model",
  providerCostMicroUsd: "provider_cost_micro_usd",
};

const csvOf = ({ items }: Awaited<ReturnType<typeof listLedger>>, isFirst: boolean) =>
  toCsv(
    items.map((item) => ({ ...item, amountUsd: Number(item.amount) / 1e6 })),
    columns,
    isFirst,
  );

/** Reads a page at a time, as fast as the download goes. The first is read before the reply begins. */
export async function exportLedger(db: Db, actor: Actor, filter: LedgerFilter): Promise<Response> {
  const read = (cursor?: string) => listLedger(db, actor, { ...filter, cursor, limit: 1000 });
  let page = await read();

  async function* chunks() {
    yield csvOf(page, true);
    while (page.nextCursor) {
      await new Promise(setImmediate);
      page = await read(page.nextCursor);
      yield csvOf(page, false);
    }
  }

  const body = Readable.toWeb(Readable.from(chunks(), { objectMode: false })) as ReadableStream;
  return attachment(body, "berth-ledger.csv", csvType);
}
