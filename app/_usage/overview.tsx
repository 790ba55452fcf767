"use client";

import { ChartColumn } from "lucide-react";
import type { Figures, Usage } from "@/lib/contracts/usage";
import { formatMicroUsd } from "@/lib/money";
import { useRead } from "../_data/api";
import { AgentAndKeyFilters, FilterBar, SelectFilter } from "../_data/filter-controls";
import { Loaded } from "../_data/loaded";
import { useFilters } from "../_data/use-filters";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { formatCount, formatDuration, toLocalInput } from "../_ui/format";
import { Meter } from "../_ui/meter";
import type { Options } from "../_ui/select";
import { CellLink, Table } from "../_ui/table";
import { useClock } from "../_ui/time";
import { DayChart } from "./day-chart";

const periods: Options = [
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["90", "Last 90 days"],
];

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 }).format;
const latency = ({ meanLatencyMs }: Figures) =>
  meanLatencyMs === null ? "–" : formatDuration(meanLatencyMs);
const tokens = (figures: Figures) => compact(figures.inputTokens + figures.outputTokens);
const [accent, pale, bad] = ["var(--color-accent)", "var(--color-edge)", "var(--color-bad)"];

function firstDayOf(days: number, now: number): string {
  const date = new Date(now);
  date.setDate(date.getDate() - days + 1);
  return toLocalInput(date.toISOString()).slice(0, 10);
}

export function UsageOverview() {
  const filters = useFilters(["days", "agentId", "keyId"]);
  const { agentId, keyId } = filters.values;
  const days = periods.find(([option]) => option === filters.values.days)?.[0] ?? "30";
  const from = useClock((now) => firstDayOf(Number(days), now));
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const usage = useRead("getUsage", { query: { from, timeZone, agentId, keyId } }, { keepPrevious: true });

  return (
    <>
      <FilterBar>
        <SelectFilter
          label="Period"
          value={days}
          options={periods}
          onChange={(days) => filters.set({ days })}
        />
        <AgentAndKeyFilters filters={filters} />
      </FilterBar>
      <Loaded query={usage}>
        {(usage) =>
          usage.total.tasks === 0 && usage.total.costMicroUsd === 0 ? (
            <Card flush>
              <Empty icon={ChartColumn} title="No tasks in this period">
                Tasks, failures, latency, tokens and cost are charted here by day, agent and key.
              </Empty>
            </Card>
          ) : (
            <>
              <Totals {...usage.total} />
              <Charts {...usage} />
              <Breakdown noun="Agent" rows={usage.agents} hrefOf={(id) => `/tasks?agentId=${id}`} />
              <Breakdown noun="Key" rows={usage.keys} hrefOf={(id) => `/tasks?keyId=${id}`} />
            </>
          )
        }
      </Loaded>
    </>
  );
}

function Totals(total: Figures) {
  const tiles = {
    Tasks: formatCount(total.tasks),
    Failed: formatCount(total.failed),
    "Mean latency": latency(total),
    Tokens: tokens(total),
    Cost: formatMicroUsd(total.costMicroUsd),
  };
  return (
    <section aria-label="Totals">
      <dl className="bg-line grid grid-cols-2 gap-px overflow-clip rounded-xl border shadow-xs md:grid-cols-5">
        {Object.entries(tiles).map(([name, value]) => (
          <div key={name} className="bg-surface px-4 py-3 max-md:last:col-span-2">
            <dt className="text-muted">{name}</dt>
            <dd className="mt-0.5 text-xl font-semibold tracking-tight wrap-anywhere tabular-nums">
              {value}
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

function Charts({ days }: Usage) {
  return (
    <div className="grid gap-5 md:grid-cols-2">
      <DayChart
        title="Tasks"
        days={days}
        format={formatCount}
        formatTick={compact}
        series={[
          { name: "Completed", color: accent, value: (day) => day.completed },
          { name: "Failed", color: bad, value: (day) => day.failed },
          { name: "Other", color: pale, value: (day) => day.tasks - day.completed - day.failed },
        ]}
      />
      <DayChart
        title="Cost"
        days={days}
        format={formatMicroUsd}
        series={[{ name: "Cost", color: accent, value: (day) => day.costMicroUsd }]}
      />
      <DayChart
        line
        title="Mean latency"
        days={days}
        format={formatDuration}
        series={[{ name: "Mean latency", color: accent, value: (day) => day.meanLatencyMs }]}
      />
      <DayChart
        title="Tokens"
        days={days}
        format={formatCount}
        formatTick={compact}
        series={[
          { name: "Output", color: accent, value: (day) => day.outputTokens },
          { name: "Input", color: pale, value: (day) => day.inputTokens - day.cacheReadTokens },
          { name: "Cached input", color: "var(--color-good)", value: (day) => day.cacheReadTokens },
        ]}
      />
    </div>
  );
}

function Breakdown({
  noun,
  rows,
  hrefOf,
}: {
  noun: string;
  rows: Usage["agents"];
  hrefOf: (id: string) => string;
}) {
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
            cell: ({ id, name }) => (name ? <CellLink href={hrefOf(id)}>{name}</CellLink> : "Deleted"),
          },
          {
            name: "Share of tasks",
            header: null,
            from: "md",
            cell: (row) => (
              <div className="w-40">
                <Meter label="Tasks, against the busiest" value={row.tasks} max={most} />
              </div>
            ),
          },
          { name: "Tasks", right: true, cell: (row) => formatCount(row.tasks) },
          { name: "Failed", right: true, cell: (row) => formatCount(row.failed) },
          { name: "Latency", right: true, from: "sm", cell: latency },
          { name: "Tokens", right: true, from: "sm", cell: tokens },
          { name: "Cost", right: true, cell: (row) => formatMicroUsd(row.costMicroUsd) },
        ]}
      />
    </Card>
  );
}
