import { Search, SearchX } from "lucide-react";
import { useEffect, useEffectEvent, useState, type ReactNode } from "react";
import { Button } from "../_ui/button";
import { Empty } from "../_ui/empty";
import { toLocalInput } from "../_ui/format";
import { optionsOf, Select, type Options } from "../_ui/select";
import { useAll } from "./api";
import type { Filters } from "./use-filters";

export function FilterBar({ children }: { children: ReactNode }) {
  return (
    <div role="search" className="flex flex-wrap items-end gap-2">
      {children}
    </div>
  );
}

interface FilterProps {
  label: string;
  value: string | undefined;
  onChange: (value: string) => void;
}

export function SelectFilter({ label, value = "", onChange, options }: FilterProps & { options: Options }) {
  const known = options.some(([option]) => option === value);
  return (
    <Select
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
      options={known ? options : [...options, [value, value]]}
      className="w-36 max-sm:grow"
    />
  );
}

/** Reports its text once the typing pauses. */
export function SearchFilter({ label, value = "", onChange }: FilterProps) {
  const [typed, setTyped] = useState<string | null>(null);
  if (typed === value) setTyped(null);
  const report = useEffectEvent(onChange);
  useEffect(() => {
    if (typed === null) return;
    const timer = setTimeout(() => report(typed), 250);
    return () => clearTimeout(timer);
  }, [typed]);

  return (
    <span className="relative min-w-0 flex-1 basis-56">
      <Search className="text-muted pointer-events-none absolute top-1/2 left-2.5 -translate-y-1/2" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
        className="control pl-8"
      />
    </span>
  );
}

function TimeFilter({ label, value = "", onChange }: FilterProps) {
  // The URL changes a moment after the input does, and the input must not be set back meanwhile.
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <label className="text-muted flex items-center gap-2 max-sm:w-full sm:pl-1">
      <span className="shrink-0 max-sm:w-10">{label}</span>
      <input
        type="datetime-local"
        value={typed ?? toLocalInput(value)}
        onBlur={() => setTyped(null)}
        onChange={({ target }) => {
          setTyped(target.value);
          if (!target.value) onChange("");
          else if (target.validity.valid) onChange(new Date(target.value).toISOString());
        }}
        min="1970-01-02T00:00"
        max="9999-12-30T00:00"
        className="control"
      />
    </label>
  );
}

export function PeriodFilters({ filters }: { filters: Filters<"from" | "to"> }) {
  const { from, to } = filters.values;
  return (
    <div className="flex flex-wrap gap-2 max-sm:w-full">
      <TimeFilter label="From" value={from} onChange={(from) => filters.set({ from })} />
      <TimeFilter label="Until" value={to} onChange={(to) => filters.set({ to })} />
    </div>
  );
}

export function AgentAndKeyFilters({ filters }: { filters: Filters<"agentId" | "keyId"> }) {
  const { agentId, keyId } = filters.values;
  const agents = useAll("listAgents", {}).data;
  const keys = useAll("listKeys", { query: { agentId } }).data?.map((key) => {
    const agent = agents?.find(({ id }) => id === key.agentId);
    return { id: key.id, name: agent && !agentId ? `${key.name} · ${agent.name}` : key.name };
  });
  return (
    <>
      <SelectFilter
        label="Agent"
        value={agentId}
        options={[["", "All agents"], ...optionsOf(agents)]}
        onChange={(agentId) => filters.set({ agentId, keyId: "" })}
      />
      <SelectFilter
        label="Key"
        value={keyId}
        options={[["", "All keys"], ...optionsOf(keys)]}
        onChange={(keyId) => filters.set({ keyId })}
      />
    </>
  );
}

export function NoMatches({ onClear }: { onClear: () => void }) {
  return (
    <Empty icon={SearchX} title="Nothing matches" action={<Button onClick={onClear}>Clear filters</Button>}>
      Try fewer filters, or other words.
    </Empty>
  );
}
