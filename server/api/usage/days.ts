import type { UsageQuery } from "@/lib/contracts/usage";
import { addDays, countDays, dayMs, daysOfMonth, maxDays } from "@/lib/days";
import { invalid } from "../../core/errors";

const minuteMs = 60_000;

type Range = Pick<UsageQuery, "from" | "to" | "month">;

function endsOf({ from, to, month }: Range, today: string) {
  if (!month) return { from: from ?? addDays(to ?? today, -29), to: to ?? today };
  if (from ?? to) throw invalid("month", "Cannot be given together with from or to");
  return daysOfMonth(month);
}

/** The days of a range, and their edges: the instant at which each begins in the zone, and the last one ends. */
export function daysOf({ timeZone, ...range }: Range & { timeZone: string }, now = new Date()) {
  // Swedish writes dates as ISO 8601 does.
  const dayAt = new Intl.DateTimeFormat("sv-SE", { timeZone }).format;
  const { from, to } = endsOf(range, dayAt(now));
  const count = countDays(from, to);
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
