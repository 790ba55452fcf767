"use client";

import { RotateCw, Webhook } from "lucide-react";
import type { Delivery } from "@/lib/contracts/deliveries";
import { useAction, useApi, usePages } from "../_data/api";
import { FilterBar, NoMatches, SelectFilter } from "../_data/filter-controls";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { useFilters } from "../_data/use-filters";
import { Badge } from "../_ui/badge";
import { IconButton } from "../_ui/button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { formatDuration, shortId } from "../_ui/format";
import type { Options } from "../_ui/select";
import { actionsColumn, Table, TwoLines, type Column } from "../_ui/table";
import { Time } from "../_ui/time";

const outcomes: Options = [
  ["", "All attempts"],
  ["delivered", "Delivered"],
  ["failed", "Failed"],
];

const columns: Column<Delivery>[] = [
  {
    name: "Delivery",
    grow: true,
    cell: ({ taskId, seq, url, error }) => (
      <TwoLines href={`/tasks/${taskId}`} below={[url, error].filter(Boolean).join(" · ")}>
        Task {shortId(taskId)}, event {seq}
      </TwoLines>
    ),
  },
  {
    name: "Outcome",
    cell: ({ error, httpStatus }) => (
      <Badge tone={error ? "bad" : "good"}>
        {error ? "Failed" : "Delivered"} {httpStatus}
      </Badge>
    ),
  },
  { name: "Took", right: true, from: "md", cell: (attempt) => formatDuration(attempt.durationMs) },
  { name: "When", right: true, from: "sm", cell: (attempt) => <Time at={attempt.createdAt} /> },
];

export function Deliveries() {
  const api = useApi();
  const { canEdit } = useSession();
  const filters = useFilters(["outcome"]);
  const attempts = usePages("listDeliveries", { query: filters.values }, { refetchInterval: 3000 });
  const redeliver = useAction((id: string) => api.redeliver({ params: { id } }), "It is on its way again.");

  const actions = actionsColumn(({ id }: Delivery) => (
    <IconButton
      icon={RotateCw}
      label="Redeliver"
      disabled={redeliver.isPending}
      onClick={() => redeliver.mutate(id)}
    />
  ));
  const neverUsed = (
    <Empty icon={Webhook} title="No webhooks yet">
      When a caller registers a webhook on a task, each attempt to deliver an event is listed here.
    </Empty>
  );

  return (
    <>
      <FilterBar>
        <SelectFilter
          label="Outcome"
          value={filters.values.outcome}
          options={outcomes}
          onChange={(outcome) => filters.set({ outcome })}
        />
      </FilterBar>
      <Card flush>
        <List query={attempts} empty={filters.active ? <NoMatches onClear={filters.clear} /> : neverUsed}>
          {(rows) => (
            <Table label="Webhook deliveries" rows={rows} columns={[...columns, canEdit && actions]} />
          )}
        </List>
      </Card>
    </>
  );
}
