import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { endedStates, taskStates } from "@/lib/task-state";
import { CustomerFilter } from "../_customers/customer-choice";
import {
  AgentAndKeyFilters,
  FilterBar,
  SearchFilter,
  SelectFilter,
  PeriodFilters,
  ViaFilter,
} from "../_data/filter-controls";
import type { Filters } from "../_data/use-filters";
import { Button } from "../_ui/button";
import type { Options } from "../_ui/select";
import { stateLooks } from "./state-badge";

export const taskFilterNames = [
  "q",
  "state",
  "agentId",
  "keyId",
  "customerId",
  "via",
  "contextId",
  "from",
  "to",
] as const;

const stateOptions: Options = [
  ["", "All states"],
  [taskStates.filter((state) => !endedStates.includes(state)).join(), "Still open"],
  ...taskStates.map((state) => [state, stateLooks[state].name] as const),
];

export function TaskFilters({ filters }: { filters: Filters<(typeof taskFilterNames)[number]> }) {
  const { q, state, via, contextId, from, to } = filters.values;
  const [more, setMore] = useState(!!(via ?? contextId ?? from ?? to));
  return (
    <FilterBar>
      <SearchFilter label="Search by id or text" value={q} onChange={(q) => filters.set({ q })} />
      <SelectFilter
        label="State"
        value={state}
        options={stateOptions}
        onChange={(state) => filters.set({ state })}
      />
      <AgentAndKeyFilters filters={filters} />
      <CustomerFilter filters={filters} />
      <Button icon={SlidersHorizontal} aria-expanded={more} onClick={() => setMore(!more)}>
        More filters
      </Button>
      {filters.active && (
        <Button variant="ghost" onClick={filters.clear}>
          Clear
        </Button>
      )}
      {more && (
        <div className="flex w-full flex-wrap gap-2">
          <SearchFilter
            label="Context id"
            value={contextId}
            onChange={(contextId) => filters.set({ contextId })}
          />
          <ViaFilter filters={filters} />
          <PeriodFilters filters={filters} />
        </div>
      )}
    </FilterBar>
  );
}
