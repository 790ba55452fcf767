import type { UsageQuery } from "@/lib/contracts/usage";
import { invalid } from "../../core/errors";

const dayMs = 86_400_000;
const minuteMs = 60_000;
const maxDays = 366;

const addDays = (day: string, count: number) =>
  new Date(Date.parse(day) + count * dayMs).toISOString().slice(0, 10);

/** The days of a range, and their edges: the instant at which each begins in the zone, and the last one ends. */
export function daysOf(
  { timeZone, ...range }: Pick<UsageQuery, "from" | "to" | "timeZone">,
  now = new Date(),
) {
  // Swedish writes dates as ISO 8601 does.
  const dayAt = new Intl.DateTimeFormat("sv-SE", { timeZone }).format;
  const to = range.to ?? dayAt(now);
  const from = range.from ?? addDays(to, -29);
  const count = (Date.parse(to) - Date.parse(from)) / dayMs + 1;
  if (count < 1) throw invalid("from", "Must not be after the last day");
  if (count > maxDays) throw invalid("from", `Must be within ${maxDays} days of the last day`);

  /** Searched for, because a day may be 23 or 25 hours long, or have no midnight. */
  function startOf(day: string): Date {
    let before = (Date.parse(day) - dayMs) / minuteMs;
    let within = (Date.parse(day) + dayMs) / minuteMs;
    while (within - before > 1) {
      const middle = Math.floor((before + within) / 2);
      if (dayAt(middle * minuteMs) < day) before = middle;
      else within = middle;
    }
    return new Date(within * minuteMs);
  }

  const days = Array.from({ length: count }, (_, i) => addDays(from, i));
  return { days, edges: [...days, addDays(to, 1)].map(startOf) };
}
