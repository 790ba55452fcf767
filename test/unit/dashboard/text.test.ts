import { expect, test } from "vitest";
import { specLines } from "@/app/_agents/spec-text";
import { localPath } from "@/app/_auth/local-path";
import { formatDuration, formatRelative } from "@/app/_ui/format";

test.for([
  "//example.test",
  "/\\example.test",
  "/\t/example.test",
  "https://example.test",
  "javascript:alert(1)",
  null,
])("signing in does not lead on to %j", (next) => expect(localPath(next)).toBe("/agents"));

test("durations carry into the next unit", () => {
  expect([-3, 999.6, 59_990, 3_599_900, 86_399_000].map(formatDuration)).toEqual([
    "0 ms",
    "1.0 s",
    "1 min 0 s",
    "1 h 0 min",
    "1 d 0 h",
  ]);
});

test("a moment a little ahead of this clock is now, and a fresh seven-day link has seven days", () => {
  expect([2000, -150_000, 7 * 86_400_000 - 5000].map(formatRelative)).toEqual([
    "just now",
    "2m ago",
    "in 7d",
  ]);
});

test("a version is laid out with each line of its text on a line of its own", () => {
  const spec = { name: "A", runtime: { instructions: "One\nTwo", tools: [] }, tags: ["x"] };
  expect(specLines(spec)).toEqual([
    "name: A",
    "runtime:",
    "  instructions:",
    "    One",
    "    Two",
    "  tools: none",
    "tags:",
    "  - x",
  ]);
});
