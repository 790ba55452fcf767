import { Cron } from "croner";

export interface Schedule {
  cron: string;
  timeZone: string;
}

/** The schedule's next times, in order. Throws if it cannot be read. */
export const timesAfter = ({ cron, timeZone }: Schedule, after: Date, count: number): Date[] =>
  new Cron(cron, {
    timezone: timeZone,
    mode: "5-or-6-parts",
    // `0/15`, as Quartz and EventBridge write it.
    sloppyRanges: true,
    // So that `30 2,14 * * *` runs twice on every day, whatever the clocks do.
    fixedTimeRule: "no-wildcard",
  }).nextRuns(count, after);

const cronShape = "Must have five fields, as in 0 9 * * MON-FRI, or six with the seconds first";

/** What is wrong with a cron expression, if anything. */
export function cronProblem(cron: string): string | undefined {
  // Croner would take text with a colon for a date.
  if (cron.includes(":") || !/^(@\w+|\S+(\s+\S+){4,5})$/.test(cron)) return cronShape;
  try {
    const comes = timesAfter({ cron, timeZone: "UTC" }, new Date(), 1).length > 0;
    return comes ? undefined : "Names a day that never comes";
  } catch (error) {
    return `Is not a cron expression: ${(error as Error).message.replace(/^\w+: /, "")}`;
  }
}

/** The zone in its own letter case. Undefined if there is none of that name. */
export function findTimeZone(name: string): string | undefined {
  try {
    const found = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
    // Intl also swaps some names for older ones, such as Europe/Kiev for Europe/Kyiv.
    return found.toLowerCase() === name.toLowerCase() ? found : name;
  } catch {
    return undefined;
  }
}
