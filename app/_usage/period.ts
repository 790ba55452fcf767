/** The days that the usage page covers, as its URL names them. */
import { addDays, addMonths, countDays, daysOfMonth, maxDays } from "@/lib/days";
import type { Options } from "../_ui/select";

export const periodNames = ["days", "month", "from", "to"] as const;
export type PeriodValues = Partial<Record<(typeof periodNames)[number], string>>;

export interface Period {
  /** Which of `periodOptions` it is: a number of days, a month, or `range`. */
  choice: string;
  from: string;
  to: string;
  /** Why it cannot be shown. */
  problem?: string;
}

const lengths = ["7", "30", "90"];
const monthsOffered = 13;

const isMonth = (text: string) => /^[12]\d{3}-(0[1-9]|1[0-2])$/.test(text);
const monthName = new Intl.DateTimeFormat("en", { month: "long", year: "numeric", timeZone: "UTC" });

export const formatMonth = (month: string) => monthName.format(new Date(month));

function problemWith(from: string, to: string): string | undefined {
  const count = countDays(from, to);
  if (Number.isNaN(count)) return "Choose a first and a last day.";
  if (count < 1) return "The first day must not be after the last.";
  if (count > maxDays) return `Choose at most ${maxDays} days.`;
}

export function periodOf({ days = "", month = "", from, to }: PeriodValues, today: string): Period {
  if (from ?? to) {
    const range = { from: from ?? "", to: to ?? today };
    return { choice: "range", ...range, problem: problemWith(range.from, range.to) };
  }
  if (isMonth(month)) return { choice: month, ...daysOfMonth(month) };
  const choice = lengths.includes(days) ? days : "30";
  return { choice, from: addDays(today, 1 - Number(choice)), to: today };
}

/** A range starts out as the days on show. */
export function valuesFor(choice: string, { from, to }: Period): PeriodValues {
  const none = { days: "", month: "", from: "", to: "" };
  if (choice === "range") return { ...none, from, to };
  return { ...none, [isMonth(choice) ? "month" : "days"]: choice };
}

export function periodOptions({ choice }: Period, today: string): Options {
  const recent = Array.from({ length: monthsOffered }, (_, age) => addMonths(today.slice(0, 7), -age));
  const months = [...new Set([...recent, choice])].filter(isMonth);
  return [
    ...lengths.map((days) => [days, `Last ${days} days`] as const),
    ["range", "Date range"],
    ...months.map((month) => [month, formatMonth(month)] as const),
  ];
}

/** The instants at which it begins and ends in the reader's zone, as the lists' filters take them. */
export const instantsOf = ({ from, to }: Period) => ({
  from: new Date(`${from}T00:00`).toISOString(),
  to: new Date(`${addDays(to, 1)}T00:00`).toISOString(),
});
