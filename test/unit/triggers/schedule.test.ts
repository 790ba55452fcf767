import { expect, test } from "vitest";
import { triggerDefinition } from "@/lib/contracts/triggers";
import { timesAfter } from "@/lib/schedule";

/** One at a time, as the clock asks. */
function runsOf(cron, from, count) {
  const runs = [new Date(from)];
  while (runs.length <= count) runs.push(timesAfter({ cron, timeZone: "Europe/Berlin" }, runs.at(-1), 1)[0]);
  return runs.slice(1).map((at) => at.toISOString().slice(5, 16));
}

// In 2026, Berlin's clocks go forward at 01:00 UTC on 29 March, and back at 01:00 UTC on 25 October.
test.each([
  ["keeps its local time", "0 9 * * *", "03-28T00:00", ["03-28T08:00", "03-29T07:00"]],
  ["runs a missing time when the gap ends", "30 2 * * *", "03-28T12:00", ["03-29T01:00", "03-30T00:30"]],
  ["does so for a list of times too", "30 2,14 * * *", "03-28T20:00", ["03-29T01:00", "03-29T12:30"]],
  ["runs a repeated time once", "30 2 * * *", "10-24T12:00", ["10-25T00:30", "10-26T01:30"]],
  ["keeps an interval through a gap", "30 * * * *", "03-29T00:00", ["03-29T00:30", "03-29T01:30"]],
  [
    "keeps an interval through a repeat",
    "30 * * * *",
    "10-25T00:00",
    ["10-25T00:30", "10-25T01:30", "10-25T02:30"],
  ],
])("at a change of clocks, a schedule %s", (_, cron, from, expected) => {
  expect(runsOf(cron, `2026-${from}Z`, expected.length)).toEqual(expected);
});

const read = (fields) =>
  triggerDefinition.safeParse({ kind: "schedule", name: "N", message: "M", cron: "@daily", ...fields });

test("a schedule is taken as people type it", () => {
  expect(read({ cron: " 0/15  9\t* * mon-fri\r\n", timeZone: " europe/berlin " }).data).toMatchObject({
    cron: "0/15 9 * * mon-fri",
    timeZone: "Europe/Berlin",
  });
  expect(read({ timeZone: "Asia/Kolkata" }).data).toMatchObject({ timeZone: "Asia/Kolkata" });
  expect(read({}).data).toMatchObject({ timeZone: "UTC", overlap: "skip", enabled: true });
});

test.each([
  [{ cron: "every day" }, "five fields"],
  [{ cron: "2030-01-01T09:00:00" }, "five fields"],
  [{ cron: "0 0 9 * * * 2030" }, "five fields"],
  [{ cron: "0 25 * * *" }, "25"],
  [{ cron: "@reboot" }, "@reboot"],
  [{ cron: "0 0 30 2 *" }, "never comes"],
  [{ timeZone: "Berlin" }, "Europe/Berlin"],
  [{ message: " \n" }, "empty"],
])("%j is refused with its cause", (fields, cause) => {
  expect(read(fields).error.issues).toMatchObject([
    { path: Object.keys(fields), message: expect.stringContaining(cause) },
  ]);
});
