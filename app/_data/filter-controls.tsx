import { Search, SearchX } from "lucide-react";
import { useEffect, useEffectEvent, useState, type ComponentProps, type ReactNode } from "react";
import { viaNames } from "@/lib/via";
import { Button } from "../_ui/button";
import { Empty } from "../_ui/empty";
import { toLocalInput } from "../_ui/format";
import { Select, type Options } from "../_ui/select";
import { useAll } from "./api";
import { nameOf } from "./deleted-name";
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
      className="w-40 max-sm:grow"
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

/** Reports only what is whole, or empty. */
function DateInput({
  label,
  value = "",
  onChange,
  ...input
}: FilterProps & Omit<ComponentProps<"input">, "onChange">) {
  // The URL changes a moment after the input does, and the input must not be set back meanwhile.
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <label className="text-muted flex items-center gap-2 max-sm:w-full sm:pl-1">
      <span className="shrink-0 max-sm:w-16">{label}</span>
      <input
        {...input}
        value={typed ?? value}
        onBlur={() => setTyped(null)}
        onChange={({ target }) => {
          setTyped(target.value);
          if (target.validity.valid) onChange(target.value);
        }}
        className="control"
      />
    </label>
  );
}

export const DayFilter = (props: FilterProps) => (
  <DateInput {...props} type="date" required min="1970-01-02" max="9998-12-30" />
);

function TimeFilter({ label, value = "", onChange }: FilterProps) {
  return (
    <DateInput
      label={label}
      value={toLocalInput(value)}
      onChange={(local) => onChange(local && new Date(local).toISOString())}
      type="datetime-local"
      min="1970-01-02T00:00"
      max="9999-12-30T00:00"
    />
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

export const ViaFilter = ({ filters }: { filters: Filters<"via"> }) => (
  <SelectFilter
    label="Way in"
    value={filters.values.via}
    options={[["", "All ways in"], ...Object.entries(viaNames)]}
    onChange={(via) => filters.set({ via })}
  />
);

interface AgentAndKeyFiltersProps {
  filters: Filters<"agentId" | "keyId">;
  /** For records that outlive their agent and key. */
  withDeleted?: boolean;
}

export function AgentAndKeyFilters({ filters, withDeleted = false }: AgentAndKeyFiltersProps) {
  const { agentId, keyId } = filters.values;
  const liveAgents = useAll("listAgents", {}).data ?? [];
  const liveKeys = useAll("listKeys", { query: { agentId } }).data ?? [];
  const gone = useAll("listDeleted", {}, { enabled: withDeleted }).data;
  const deleted = (withDeleted && gone) || [];

  const allAgents = [...liveAgents, ...deleted.filter((each) => !each.agentId)];
  const agentNames = new Map(allAgents.map(({ id, name }) => [id, name]));
  const allKeys = [...liveKeys, ...deleted.filter((each) => each.agentId)];
  const keys = agentId
    ? allKeys.filter((key) => key.agentId === agentId)
    : allKeys.map((key) => ({
        ...key,
        name: [key.name, agentNames.get(key.agentId ?? "")].filter(Boolean).join(" · "),
      }));

  const deletedIds = new Set(deleted.map(({ id }) => id));
  const optionsOf = (things: { id: string; name: string }[]): Options =>
    things.map(({ id, name }) => [id, nameOf(id, name, deletedIds.has(id))]);
  return (
    <>
      <SelectFilter
        label="Agent"
        value={agentId}
        options={[["", "All agents"], ...optionsOf(allAgents)]}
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
