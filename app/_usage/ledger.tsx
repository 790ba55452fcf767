"use client";

import { Coins, Download } from "lucide-react";
import type { LedgerEntry } from "@/lib/contracts/usage";
import { formatMicroUsd } from "@/lib/money";
import { CustomerFilter } from "../_customers/customer-choice";
import { useApi, usePages } from "../_data/api";
import { nameOf } from "../_data/deleted-name";
import {
  AgentAndKeyFilters,
  FilterBar,
  NoMatches,
  SearchFilter,
  PeriodFilters,
  ViaFilter,
} from "../_data/filter-controls";
import { List } from "../_data/loaded";
import { StillRows } from "../_data/still";
import { useFilters } from "../_data/use-filters";
import { Badge } from "../_ui/badge";
import { Button, buttonClass } from "../_ui/button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { formatTokens, shortId } from "../_ui/format";
import { Table, TwoLines, type Column } from "../_ui/table";
import { Time } from "../_ui/time";

function Reason({ kind, turn, step, outcome }: LedgerEntry) {
  if (kind === "refund") return <Badge tone="warn">Refund</Badge>;
  if (outcome === "void") return <Badge>Void call</Badge>;
  if (step === null && outcome === "continue") return `Turn ${turn}, model call`;
  return step === null ? "Task price" : `Turn ${turn}, step ${step}`;
}

/** Empty for a row that is no model call. */
function ProviderCost({
  providerCostMicroUsd: cost,
  model,
  kind,
  taskId,
  idempotencyKey,
  inputTokens,
}: LedgerEntry) {
  const isCall = kind === "charge" && idempotencyKey !== taskId && (model !== null || inputTokens > 0);
  if (!isCall) return null;
  return (
    <>
      <div>{cost === null ? "Unknown" : formatMicroUsd(cost)}</div>
      <div className="text-muted truncate text-xs">{model}</div>
    </>
  );
}

const columns: Column<LedgerEntry>[] = [
  {
    name: "Idempotency key",
    grow: true,
    cell: (entry) => (
      <TwoLines
        href={entry.keyDeleted ? undefined : `/tasks/${entry.taskId}`}
        below={[
          nameOf(entry.agentId, entry.agentName, entry.agentDeleted),
          nameOf(entry.keyId, entry.keyName, entry.keyDeleted),
          entry.parentTaskId && `part of task ${shortId(entry.parentTaskId)}`,
        ]
          .filter(Boolean)
          .join(" · ")}
      >
        <code className="font-mono text-xs font-normal">{entry.idempotencyKey}</code>
      </TwoLines>
    ),
  },
  { name: "For", from: "sm", cell: (entry) => <Reason {...entry} /> },
  {
    name: "Tokens",
    right: true,
    from: "lg",
    cell: (entry) => (
      <span className="text-muted block min-w-36 whitespace-normal">{formatTokens(entry)}</span>
    ),
  },
  { name: "Amount", right: true, cell: (entry) => formatMicroUsd(entry.amountMicroUsd) },
  { name: "Provider cost", right: true, from: "md", cell: (entry) => <ProviderCost {...entry} /> },
  { name: "When", right: true, from: "sm", cell: (entry) => <Time at={entry.createdAt} /> },
];

function titleOf({ taskId, partOf, model }: { taskId?: string; partOf?: string; model?: string }): string {
  if (model) return `Entries of the model ${model}`;
  if (taskId) return `Entries of task ${shortId(taskId)}, without its children's`;
  return partOf ? `Entries of task ${shortId(partOf)}, with its children's` : "Entries";
}

export function Ledger() {
  const api = useApi();
  const filters = useFilters([
    "idempotencyKey",
    "agentId",
    "keyId",
    "customerId",
    "via",
    "model",
    "taskId",
    "partOf",
    "from",
    "to",
  ]);
  const query = filters.values;
  const neverUsed = (
    <Empty icon={Coins} title="The ledger is empty">
      Every step of every task leaves a row here, even a free one.
    </Empty>
  );

  return (
    <>
      <FilterBar>
        <SearchFilter
          label="Idempotency key"
          value={query.idempotencyKey}
          onChange={(idempotencyKey) => filters.set({ idempotencyKey })}
        />
        <AgentAndKeyFilters withDeleted filters={filters} />
        <CustomerFilter filters={filters} />
        <ViaFilter filters={filters} />
        <PeriodFilters filters={filters} />
      </FilterBar>
      <Card
        flush
        title={titleOf(query)}
        actions={
          <>
            {filters.active && (
              <Button small variant="ghost" onClick={filters.clear}>
                Show all
              </Button>
            )}
            <a download href={api.urlOf("exportLedger", { query })} className={buttonClass({ small: true })}>
              <Download />
              Export CSV
            </a>
          </>
        }
      >
        <List
          query={usePages("listLedger", { query }, { keepPrevious: true })}
          empty={filters.active ? <NoMatches onClear={filters.clear} /> : neverUsed}
        >
          {(latest) => (
            <StillRows key={JSON.stringify(query)} rows={latest} idOf={({ id }) => id}>
              {(rows) => <Table label="Ledger" rows={rows} columns={columns} />}
            </StillRows>
          )}
        </List>
      </Card>
    </>
  );
}
