import { useSearchParams } from "next/navigation";
import { useState } from "react";

export interface Filters<Name extends string> {
  values: Partial<Record<Name, string>>;
  active: boolean;
  /** An empty value takes its filter away. */
  set(change: Partial<Record<Name, string>>): void;
  clear(): void;
}

/** Filters live in the URL, so that a view can be reloaded, bookmarked and shared. */
export function useFilters<const Name extends string>(names: readonly Name[]): Filters<Name> {
  const routed = useSearchParams();
  // The router hears of a new URL some time later. A second change meanwhile must build on the first.
  const [written, setWritten] = useState<string>();
  const params = written !== undefined && written === location.search ? new URLSearchParams(written) : routed;
  const values: Partial<Record<Name, string>> = {};
  for (const name of names) values[name] = params.get(name) || undefined;

  function write(url: URL) {
    history.replaceState(null, "", url);
    setWritten(url.search);
  }

  function set(change: Partial<Record<Name, string>>) {
    const url = new URL(location.href);
    for (const name of names.filter((name) => name in change)) {
      const value = change[name];
      if (value) url.searchParams.set(name, value);
      else url.searchParams.delete(name);
    }
    write(url);
  }

  return {
    values,
    active: names.some((name) => values[name]),
    set,
    clear: () => write(new URL(location.pathname, location.href)),
  };
}
