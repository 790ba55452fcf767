import { Download, ReceiptText } from "lucide-react";
import type { Customer, Statement } from "@/lib/contracts/customers";
import { addMonths } from "@/lib/days";
import { formatMicroUsd } from "@/lib/money";
import { useApi, useRead } from "../_data/api";
import { nameOf } from "../_data/deleted-name";
import { SelectFilter } from "../_data/filter-controls";
import { Loaded } from "../_data/loaded";
import { useFilters } from "../_data/use-filters";
import { Badge } from "../_ui/badge";
import { buttonClass } from "../_ui/button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { formatCount } from "../_ui/format";
import { Link } from "../_ui/link";
import type { Options } from "../_ui/select";
import { Table, TwoLines, type Column } from "../_ui/table";
import { formatMonth } from "../_usage/period";

type Line = Statement["lines"][number] & { id: string };

/** From the one that is running back to the one in which the customer was added. */
function monthsOf({ month, createdAt }: Customer): Options {
  const months = [month];
  while (addMonths(month, -months.length) >= createdAt.slice(0, 7))
    months.push(addMonths(month, -months.length));
  return months.map((each) => [each, formatMonth(each)]);
}

export function StatementCard({ customer }: { customer: Customer }) {
  const api = useApi();
  const filters = useFilters(["month"]);
  const { month = customer.month } = filters.values;
  const input = { params: { id: customer.id }, query: { month } };
  const downloads = { CSV: api.urlOf("exportStatement", input), JSON: api.urlOf("getStatement", input) };
  return (
    <Card
      flush
      title="Statement"
      actions={
        <>
          <SelectFilter
            label="Month"
            value={month}
            options={monthsOf(customer)}
            onChange={(month) => filters.set({ month })}
          />
          <div className="flex gap-2">
            {Object.entries(downloads).map(([format, href]) => (
              <a
                key={format}
                download={`statement-${customer.name}-${month}.${format.toLowerCase()}`}
                href={href}
                className={buttonClass({})}
              >
                <Download />
                {format}
              </a>
            ))}
          </div>
        </>
      }
    >
      <Loaded query={useRead("getStatement", input)}>{(statement) => <Lines {...statement} />}</Loaded>
    </Card>
  );
}

function Lines({ lines, customerId, month, from, to, final, totalMicroUsd }: Statement) {
  if (lines.length === 0) {
    return (
      <Empty icon={ReceiptText} title={`Nothing was charged in ${formatMonth(month)}`}>
        What this customer&apos;s keys cost is listed here, by agent and key.
      </Empty>
    );
  }
  const inLedger = (narrower = {}) =>
    `/usage/ledger?${new URLSearchParams({ customerId, from, to, ...narrower })}`;
  const columns: Column<Line>[] = [
    {
      name: "Agent and key",
      grow: true,
      cell: ({ agentId, agentName, keyId, keyName }) => (
        <TwoLines href={inLedger({ agentId, keyId })} below={nameOf(keyId, keyName, false)}>
          {nameOf(agentId, agentName, false)}
        </TwoLines>
      ),
    },
    { name: "Tasks", right: true, from: "sm", cell: (line) => formatCount(line.tasks) },
    {
      name: "Tokens",
      right: true,
      from: "md",
      cell: (line) => formatCount(line.inputTokens + line.outputTokens),
    },
    { name: "Charged", right: true, from: "sm", cell: (line) => formatMicroUsd(line.chargedMicroUsd) },
    { name: "Refunded", right: true, cell: (line) => formatMicroUsd(line.refundedMicroUsd) },
    { name: "Total", right: true, cell: (line) => formatMicroUsd(line.totalMicroUsd) },
  ];
  const rows = lines.map((line) => ({ ...line, id: line.agentId + line.keyId }));
  return (
    <>
      <Table label="Statement" rows={rows} columns={columns} />
      <p className="flex flex-wrap items-center gap-x-3 gap-y-1 border-t px-4 py-3">
        {final ? <Badge tone="good">Final</Badge> : <Badge tone="info">So far</Badge>}
        <Link href={inLedger()} className="link">
          See its ledger rows
        </Link>
        <span className="ml-auto font-semibold tabular-nums">Total {formatMicroUsd(totalMicroUsd)}</span>
      </p>
    </>
  );
}
