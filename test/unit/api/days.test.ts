import { expect, test } from "vitest";
import { daysOf } from "@/server/api/usage/days";

const edgesOf = (timeZone, day) =>
  daysOf({ timeZone, from: day, to: day }).edges.map((edge) => edge.toISOString());

test.each([
  ["a quarter-hour zone", "Asia/Kathmandu", "2024-06-01", "2024-05-31T18:15", "2024-06-01T18:15"],
  ["the zone furthest ahead", "Pacific/Kiritimati", "2024-06-01", "2024-05-31T10:00", "2024-06-01T10:00"],
  ["a day of 25 hours", "Europe/Paris", "2024-10-27", "2024-10-26T22:00", "2024-10-27T23:00"],
  ["a day without a midnight", "America/Santiago", "2024-09-08", "2024-09-08T04:00", "2024-09-09T03:00"],
])("finds the edges of %s", (_, zone, day, start, end) => {
  expect(edgesOf(zone, day)).toEqual([`${start}:00.000Z`, `${end}:00.000Z`]);
});

test("by default ends on the reader's today", () => {
  const { days } = daysOf({ timeZone: "Asia/Tokyo" }, new Date("2024-02-29T16:00:00Z"));
  expect([days[0], days.at(-1)]).toEqual(["2024-02-01", "2024-03-01"]);
});

test("refuses a range that runs backwards or is longer than a year", () => {
  expect(() => daysOf({ timeZone: "UTC", from: "2024-01-02", to: "2024-01-01" })).toThrow(
    /after the last day/,
  );
  expect(() => daysOf({ timeZone: "UTC", from: "2022-01-01", to: "2024-01-01" })).toThrow(/366 days/);
});

test("a month runs from its first midnight in the zone to the next month's", () => {
  const { days, edges } = daysOf({ timeZone: "Europe/Paris", month: "2024-03" });
  expect([days.length, edges[0], edges.at(-1)]).toEqual([
    31,
    new Date("2024-02-29T23:00Z"),
    new Date("2024-03-31T22:00Z"),
  ]);
  expect(daysOf({ timeZone: "UTC", month: "2023-12" }).days.at(-1)).toBe("2023-12-31");
  expect(() => daysOf({ timeZone: "UTC", month: "2024-03", to: "2024-03-05" })).toThrow(/together/);
});
