"use client";

import { Webhook } from "lucide-react";
import { useState } from "react";
import { deliveryStates, type Delivery } from "@/lib/contracts/deliveries";
import { usePages } from "../_data/api";
import { AgentAndKeyFilters, FilterBar, NoMatches, SelectFilter } from "../_data/filter-controls";
import { List } from "../_data/loaded";
import { StillRows } from "../_data/still";
import { useFilters } from "../_data/use-filters";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import type { Options } from "../_ui/select";
import { actionsColumn, Table, TwoLines, type Column } from "../_ui/table";
import { Time } from "../_ui/time";
import { DeliveryBadge, DeliveryDialog, deliveryLooks, nameOf, NextRetry, RedeliverButton } from "./delivery";

const states: Options = [
  ["", "All states"],
  ...deliveryStates.map((state) => [state, deliveryLooks[state].name] as const),
];

/** Each attempt has an id of its own, and a row stays the same row through them all. */
const rowIdOf = ({ webhookId }: Delivery) => webhookId;
type Row = { id: string; delivery: Delivery };

const lastWord = ({ state, error, url }: Delivery) =>
  error ? `${state === "delivered" ? "A redelivery failed. " : ""}${error} · ${url}` : url;

const columnsFor = (open: (delivery: Delivery) => void): Column<Row>[] => [
  {
    name: "Delivery",
    grow: true,
    cell: ({ delivery }) => (
      <TwoLines below={lastWord(delivery)}>
        <button
          type="button"
          aria-haspopup="dialog"
          onClick={() => open(delivery)}
          className="link block max-w-full truncate -outline-offset-2"
        >
          {nameOf(delivery)}
        </button>
      </TwoLines>
    ),
  },
  {
    name: "Agent and key",
    from: "md",
    cell: ({ delivery }) => <TwoLines below={delivery.keyName}>{delivery.agentName}</TwoLines>,
  },
  { name: "State", cell: ({ delivery }) => <DeliveryBadge delivery={delivery} /> },
  { name: "Attempts", right: true, from: "lg", cell: ({ delivery }) => delivery.attempts },
  { name: "Last tried", right: true, from: "sm", cell: ({ delivery }) => <Time at={delivery.createdAt} /> },
  {
    name: "Next retry",
    right: true,
    from: "md",
    cell: ({ delivery }) => delivery.nextAttemptAt && <NextRetry at={delivery.nextAttemptAt} />,
  },
  actionsColumn(({ delivery }) => <RedeliverButton delivery={delivery} />),
];

export function Deliveries() {
  const filters = useFilters(["state", "agentId", "keyId"]);
  const query = { ...filters.values, attempts: "last" };
  const deliveries = usePages("listDeliveries", { query }, { refetchInterval: 3000 });
  const [opened, open] = useState<Delivery>();
  const neverUsed = (
    <Empty icon={Webhook} title="No webhooks yet">
      When a caller registers a webhook on a task, each event that Berth sends to it is listed here.
    </Empty>
  );

  return (
    <>
      <FilterBar>
        <SelectFilter
          label="State"
          value={filters.values.state}
          options={states}
          onChange={(state) => filters.set({ state })}
        />
        <AgentAndKeyFilters filters={filters} />
      </FilterBar>
      <Card flush>
        <List query={deliveries} empty={filters.active ? <NoMatches onClear={filters.clear} /> : neverUsed}>
          {(latest) => (
            <StillRows key={JSON.stringify(query)} rows={latest} idOf={rowIdOf}>
              {(rows) => (
                <Table
                  label="Webhook deliveries"
                  rows={rows.map((delivery) => ({ id: rowIdOf(delivery), delivery }))}
                  columns={columnsFor(open)}
                />
              )}
            </StillRows>
          )}
        </List>
      </Card>
      {opened && <DeliveryDialog delivery={opened} onClose={() => open(undefined)} />}
    </>
  );
}
