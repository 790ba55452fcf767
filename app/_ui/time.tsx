import { useSyncExternalStore } from "react";
import { formatMoment, formatRelative } from "./format";

const listeners = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;

function subscribe(listener: () => void) {
  listeners.add(listener);
  timer ??= setInterval(() => listeners.forEach((tick) => tick()), 1000);
  return () => listeners.delete(listener);
}

/** Reads the clock each second, and renders again only when the result changes. */
export function useClock<Value extends string | number | boolean>(read: (now: number) => Value): Value {
  return useSyncExternalStore(subscribe, () => read(Math.floor(Date.now() / 1000) * 1000));
}

export function Time({ at }: { at: string | null }) {
  const text = useClock((now) => (at ? formatRelative(Date.parse(at) - now) : "Never"));
  if (!at) return <span className="text-muted">{text}</span>;
  return (
    <time dateTime={at} title={formatMoment(at)} className="text-muted">
      {text}
    </time>
  );
}
