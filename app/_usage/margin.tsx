/** What callers paid, against what providers charge. */
import clsx from "clsx";
import type { Earnings, Usage } from "@/lib/contracts/usage";
import { formatMicroUsd } from "@/lib/money";
import { nameOf } from "../_data/deleted-name";
import { Card } from "../_ui/card";
import { plural } from "../_ui/format";
import { CellLink, Table } from "../_ui/table";
import { lostCost, margin, providerCost } from "./figures";
import { Tiles } from "./tiles";

const hasMoney = (each: Earnings) =>
  each.revenueMicroUsd !== 0 || each.refundedMicroUsd > 0 || each.providerCostMicroUsd !== 0;

function MarginFigure(figures: Earnings) {
  const isLoss =
    figures.providerCostMicroUsd !== null && figures.revenueMicroUsd < figures.providerCostMicroUsd;
  return <span className={clsx(isLoss && "text-bad")}>{margin(figures)}</span>;
}

interface MarginProps {
  usage: Usage;
  /** The ledger, narrowed to a row. */
  linkTo: (narrower: Record<string, string>) => string;
}

export function Margin({ usage: { total, agents, customers, models }, linkTo }: MarginProps) {
  if (!hasMoney(total)) return null;
  const tiles = {
    Revenue: formatMicroUsd(total.revenueMicroUsd),
    "Provider cost": providerCost(total),
    Margin: <MarginFigure {...total} />,
    "Cost of refunds and void steps": lostCost(total),
  };
  return (
    <>
      <section aria-label="Margin">
        <Tiles tiles={tiles} className="md:grid-cols-4" />
        <p className="text-muted mt-2 px-1">
          Revenue is what tasks cost their callers, after {formatMicroUsd(total.refundedMicroUsd)} of refunds.
          {total.unpricedCalls > 0 &&
            ` The price of ${plural(total.unpricedCalls, "model call")} is unknown. You can set a model's price in its agent's editor, for the calls from then on.`}
        </p>
      </section>
      <MarginTable
        noun="Agent"
        rows={agents.map((row) => ({
          ...row,
          name: nameOf(row.id, row.name, row.deleted),
          href: linkTo({ agentId: row.id }),
        }))}
      />
      {customers.some(({ id }) => id) && (
        <MarginTable
          noun="Customer"
          rows={customers.map(({ id, ...row }) =>
            id
              ? { ...row, id, name: nameOf(id, row.name, row.deleted), href: linkTo({ customerId: id }) }
              : { ...row, id: "", name: "No customer" },
          )}
        />
      )}
      {models.some(({ model }) => model) && (
        <MarginTable
          noun="Model"
          rows={models.map(({ model, ...row }) =>
            model
              ? { ...row, id: model, name: model, href: linkTo({ model }) }
              : { ...row, id: "", name: "No model named" },
          )}
        />
      )}
    </>
  );
}

type Row = Earnings & { id: string; name: string; href?: string };

function MarginTable({ noun, rows }: { noun: string; rows: Row[] }) {
  const title = `Margin by ${noun.toLowerCase()}`;
  return (
    <Card flush title={title}>
      <Table
        label={title}
        rows={rows.filter(hasMoney)}
        columns={[
          {
            name: noun,
            grow: true,
            cell: ({ name, href }) => (href ? <CellLink href={href}>{name}</CellLink> : name),
          },
          { name: "Revenue", right: true, cell: (row) => formatMicroUsd(row.revenueMicroUsd) },
          { name: "Provider cost", right: true, from: "sm", cell: providerCost },
          { name: "Of that, refunded or void", right: true, from: "md", cell: lostCost },
          { name: "Margin", right: true, cell: (row) => <MarginFigure {...row} /> },
        ]}
      />
    </Card>
  );
}
