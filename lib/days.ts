/** Days and months of the calendar, written as 2030-01-31 and 2030-01. They have no time zone. */

export const dayMs = 86_400_000;

/** The most that one report covers. */
export const maxDays = 366;

export const addDays = (day: string, count: number) =>
  new Date(Date.parse(day) + count * dayMs).toISOString().slice(0, 10);

/** Both ends count. */
export const countDays = (from: string, to: string) => (Date.parse(to) - Date.parse(from)) / dayMs + 1;

export function addMonths(month: string, count: number): string {
  const date = new Date(month);
  date.setUTCMonth(date.getUTCMonth() + count);
  return date.toISOString().slice(0, 7);
}

export const daysOfMonth = (month: string) => ({
  from: `${month}-01`,
  to: addDays(`${addMonths(month, 1)}-01`, -1),
});
