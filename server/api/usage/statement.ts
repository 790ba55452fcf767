import { statement, type Statement, type StatementSums } from "@/lib/contracts/customers";
import type { Actor } from "../../accounts/actor";
import { boundsOf, sumMonth, turnMonth } from "../../billing/months";
import type { Db } from "../../core/database";
import { getCustomer } from "../../customers/read-customers";
import { attachment } from "../attachment";
import { csvType, toCsv } from "../csv";
import { withNames } from "../names";

type Customer = Awaited<ReturnType<typeof getCustomer>>;

async function drawUp(db: Db, customer: Customer, month: string, final: boolean): Promise<Statement> {
  const lines = await withNames(db, await sumMonth(db, customer.id, month));
  const sum = (field: keyof StatementSums) => lines.reduce((total, line) => total + line[field], 0);
  const { from, to } = boundsOf(month);
  return statement.parse({
    customerId: customer.id,
    customerName: customer.name,
    externalId: customer.externalId,
    month,
    from: from.toISOString(),
    to: to.toISOString(),
    final,
    tasks: sum("tasks"),
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    chargedMicroUsd: sum("chargedMicroUsd"),
    refundedMicroUsd: sum("refundedMicroUsd"),
    totalMicroUsd: sum("totalMicroUsd"),
    lines,
  });
}

export async function getStatement(db: Db, actor: Actor, id: string, wanted?: string): Promise<Statement> {
  const customer = await getCustomer(db, actor, id);
  const running = await turnMonth(db, id);
  const month = wanted ?? running;
  if (month >= running) return drawUp(db, customer, month, false);

  const where = { customerId: id, month: boundsOf(month).from };
  if ((await db.statement.count({ where })) === 0) {
    const drawnUp = await drawUp(db, customer, month, true);
    // Or anybody who may read could fill the table with empty months.
    if (drawnUp.lines.length === 0) return drawnUp;
    await db.statement.createMany({
      data: { ...where, body: JSON.stringify(drawnUp) },
      skipDuplicates: true,
    });
  }
  return JSON.parse((await db.statement.findFirstOrThrow({ where })).body);
}

const columns = {
  month: "month",
  customerName: "customer",
  externalId: "external_id",
  agentName: "agent",
  keyName: "key",
  tasks: "tasks",
  inputTokens: "input_tokens",
  outputTokens: "output_tokens",
  totalUsd: "total_usd",
  chargedMicroUsd: "charged_micro_usd",
  refundedMicroUsd: "refunded_micro_usd",
  totalMicroUsd: "total_micro_usd",
  customerId: "customer_id",
  agentId: "agent_id",
  keyId: "key_id",
};

/** It has no row for the total, so that a column adds up to it. */
export function exportStatement({ lines, ...whole }: Statement): Response {
  const rows = lines.map((line) => ({ ...whole, ...line, totalUsd: line.totalMicroUsd / 1e6 }));
  return attachment(toCsv(rows, columns), `statement-${whole.customerName}-${whole.month}.csv`, csvType);
}
