import { Readable } from "node:stream";
import { stringify } from "csv-stringify/sync";
import type { PageQuery } from "@/lib/contracts/route";
import type { LedgerFilter } from "@/lib/contracts/usage";
import type { Actor } from "../../accounts/actor";
import { findPaidFamily } from "../../billing/ledger";
import type { Db } from "../../core/database";
import { newestFirst, toPage } from "../../core/paging";
import { attachment } from "../attachment";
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
      rows.map((row) => ({ ...row, amountMicroUsd: row.amount })),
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
};

/** A refund starts with a minus sign, but is no formula. */
const asNumber = (value: number | bigint) => ({ value: String(value), escape_formulas: false });

const toCsv = ({ items }: Awaited<ReturnType<typeof listLedger>>, isFirst: boolean) =>
  stringify(
    items.map((item) => ({ ...item, amountUsd: Number(item.amount) / 1e6 })),
    {
      columns,
      header: isFirst,
      // Without it, Excel does not read UTF-8.
      bom: isFirst,
      record_delimiter: "windows",
      escape_formulas: true,
      // Spreadsheets in much of the world split on semicolons, which would start a new cell inside a name.
      quoted_string: true,
      cast: {
        number: asNumber,
        bigint: asNumber,
        boolean: (value) => String(value).toUpperCase(),
        date: (value) => value.toISOString().slice(0, 19).replace("T", " "),
      },
    },
  );

/** Reads a page at a time, as fast as the download goes. The first is read before the reply begins. */
export async function exportLedger(db: Db, actor: Actor, filter: LedgerFilter): Promise<Response> {
  const read = (cursor?: string) => listLedger(db, actor, { ...filter, cursor, limit: 1000 });
  let page = await read();

  async function* chunks() {
    yield toCsv(page, true);
    while (page.nextCursor) {
      await new Promise(setImmediate);
      page = await read(page.nextCursor);
      yield toCsv(page, false);
    }
  }

  const body = Readable.toWeb(Readable.from(chunks(), { objectMode: false })) as ReadableStream;
  return attachment(body, "berth-ledger.csv", "text/csv; charset=utf-8");
}
