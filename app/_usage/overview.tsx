"use client";

import { ChartColumn } from "lucide-react";
import type { Figures, Usage } from "@/lib/contracts/usage";
import { formatMicroUsd } from "@/lib/money";
import { viaNames } from "@/lib/via";
import { CustomerFilter } from "../_customers/customer-choice";
import { useRead } from "../_data/api";
import { AgentAndKeyFilters, DayFilter, FilterBar, SelectFilter } from "../_data/filter-controls";
import { Loaded } from "../_data/loaded";
import { useFilters } from "../_data/use-filters";
import { Callout } from "../_ui/callout";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { formatCount, formatDuration, toLocalInput } from "../_ui/format";
import { useClock } from "../_ui/time";
import { Breakdown } from "./breakdown";
import { DayChart } from "./day-chart";
import { compact, describeOutcomes, latency, otherTasks, tokens } from "./figures";
import { Margin } from "./margin";
import { instantsOf, periodNames, periodOf, periodOptions, valuesFor } from "./period";
import { Tiles } from "./tiles";

const [accent, pale, bad] = ["var(--color-accent)", "var(--color-edge)", "var(--color-bad)"];

export function UsageOverview() {
  const filters = useFilters([...periodNames, "agentId", "keyId", "customerId"]);
  const { agentId, keyId, customerId } = filters.values;
  const today = useClock((now) => toLocalInput(new Date(now).toISOString()).slice(0, 10));
  const period = periodOf(filters.values, today);
  const { from, to, problem } = period;
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const usage = useRead(
    "getUsage",
    { query: { from, to, timeZone, agentId, keyId, customerId } },
    { keepPrevious: true, enabled: !problem },
  );

  return (
    <>
      <FilterBar>
        <SelectFilter
          label="Period"
          value={period.choice}
          options={periodOptions(period, today)}
          onChange={(choice) => filters.set(valuesFor(choice, period))}
        />
        {period.choice === "range" && (
          <>
            <DayFilter label="First day" value={from} onChange={(from) => filters.set({ from })} />
            <DayFilter label="Last day" value={to} onChange={(to) => filters.set({ to })} />
          </>
        )}
        <AgentAndKeyFilters withDeleted filters={filters} />
        <CustomerFilter filters={filters} />
      </FilterBar>
      {problem ? (
        <Callout tone="bad">{problem}</Callout>
      ) : (
        <Loaded query={usage}>
          {(usage) => <Report usage={usage} scope={{ ...instantsOf(period), agentId, keyId, customerId }} />}
        </Loaded>
      )}
    </>
  );
}

/** `scope` is the filters that give the same work in a list. */
function Report({ usage, scope }: { usage: Usage; scope: Record<string, string | undefined> }) {
  const linkTo = (path: string, narrower = {}) => {
    const given = Object.entries({ ...scope, ...narrower }).filter(([, value]) => value);
    return `${path}?${new URLSearchParams(given as string[][])}`;
  };
  if (usage.agents.length === 0) {
    return (
      <Card flush>
        <Empty icon={ChartColumn} title="No tasks in this period">
          Tasks, failures, latency, tokens and cost are charted here by day, agent and key.
        </Empty>
      </Card>
    );
  }
  return (
    <>
      <Totals {...usage.total} />
      <Charts {...usage} />
      <Margin usage={usage} linkTo={(narrower) => linkTo("/usage/ledger", narrower)} />
      <Breakdown noun="Agent" rows={usage.agents} linkTo={(path, agentId) => linkTo(path, { agentId })} />
      <Breakdown noun="Key" rows={usage.keys} linkTo={(path, keyId) => linkTo(path, { keyId })} />
      {usage.ways.some(({ via }) => via !== "a2a") && (
        <Breakdown
          noun="Way in"
          rows={usage.ways.map((way) => ({ ...way, id: way.via, name: viaNames[way.via], deleted: false }))}
          linkTo={(path, via) => linkTo(path, { via })}
        />
      )}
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
      <Tiles tiles={tiles} className="md:grid-cols-[1fr_1fr_1fr_1fr_1.5fr]" />
      <p className="text-muted mt-2 px-1">{describeOutcomes(total)}</p>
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
          { name: "Rejected", color: "var(--color-info)", value: (day) => day.rejected },
          { name: "Other", color: pale, value: otherTasks },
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
