import type { Usage } from "@/lib/contracts/usage";
import { formatMicroUsd } from "@/lib/money";
import { nameOf } from "../_data/deleted-name";
import { Card } from "../_ui/card";
import { formatCount } from "../_ui/format";
import { Meter } from "../_ui/meter";
import { CellLink, Table } from "../_ui/table";
import { latency, tokens } from "./figures";

interface BreakdownProps {
  noun: string;
  rows: Usage["agents"];
  /** The list at this path, narrowed to a row. */
  linkTo: (path: string, id: string) => string;
}

export function Breakdown({ noun, rows, linkTo }: BreakdownProps) {
  const most = Math.max(1, ...rows.map((row) => row.tasks));
  const title = `By ${noun.toLowerCase()}`;
  return (
    <Card flush title={title}>
      <Table
        label={title}
        rows={rows}
        columns={[
          {
            name: noun,
            grow: true,
            cell: ({ id, name, deleted }) => (
              <CellLink href={linkTo(deleted ? "/usage/ledger" : "/tasks", id)}>
                {nameOf(id, name, deleted)}
              </CellLink>
            ),
          },
          {
            name: "Share of tasks",
            header: null,
            from: "lg",
            cell: (row) => (
              <div className="w-40">
                <Meter label="Tasks, against the busiest" value={row.tasks} max={most} />
              </div>
            ),
          },
          { name: "Tasks", right: true, cell: (row) => formatCount(row.tasks) },
          { name: "Failed", right: true, cell: (row) => formatCount(row.failed) },
          { name: "Rejected", right: true, from: "sm", cell: (row) => formatCount(row.rejected) },
          { name: "Latency", right: true, from: "md", cell: latency },
          { name: "Tokens", right: true, from: "md", cell: tokens },
          {
            name: "Cost",
            right: true,
            cell: ({ id, costMicroUsd }) => (
              <CellLink href={linkTo("/usage/ledger", id)}>{formatMicroUsd(costMicroUsd)}</CellLink>
            ),
          },
        ]}
      />
    </Card>
  );
}
