import { expect, test } from "vitest";
import { describeOutcomes } from "@/app/_usage/figures";
import { periodOf, periodOptions, valuesFor } from "@/app/_usage/period";
import type { Figures } from "@/lib/contracts/usage";

const today = "2024-03-31";

test.each([
  [{}, { choice: "30", from: "2024-03-02", to: today }],
  [{ days: "7" }, { choice: "7", from: "2024-03-25", to: today }],
  [{ month: "2024-02" }, { choice: "2024-02", from: "2024-02-01", to: "2024-02-29" }],
  [{ month: "2024-13" }, { choice: "30", from: "2024-03-02", to: today }],
  [{ from: "2024-01-05" }, { choice: "range", from: "2024-01-05", to: today }],
])("the period of %j", (values, period) => {
  expect(periodOf(values, today)).toEqual(period);
});

test("a range that cannot be shown says why", () => {
  const problem = (from, to) => periodOf({ from, to }, today).problem;
  expect(problem("2024-01-02", "2024-01-01")).toMatch(/after the last/);
  expect(problem("2022-01-01", "2024-01-01")).toMatch(/366 days/);
  expect(problem("soon", today)).toMatch(/first and a last day/);
});

test("offers each month of the last year, and an older one that a link names", () => {
  const names = periodOptions(periodOf({ month: "2020-01" }, today), today).map(([, name]) => name);
  expect(names.slice(4, 6)).toEqual(["March 2024", "February 2024"]);
  expect(names.slice(-2)).toEqual(["March 2023", "January 2020"]);
});

test("a range starts out as the days on show", () => {
  const values = valuesFor("range", periodOf({ month: "2024-02" }, today));
  expect(values).toEqual({ days: "", month: "", from: "2024-02-01", to: "2024-02-29" });
});

test("tells failures from rejections in words", () => {
  expect(describeOutcomes({ tasks: 1010, completed: 1000, failed: 1, rejected: 2 } as Figures)).toMatch(
    /^1,000 completed, 1 failed, 2 rejected, 7 canceled or open\. “Failed” leaves out rejections/,
  );
});
