import { expect, test } from "vitest";
import { runChaos } from "@/test/chaos/chaos";
import { fullMatrix } from "@/test/support/matrix";

test("a short run of kills, freezes, restarts and cut connections breaks no promise", async () => {
  const report = await runChaos({ seed: 1, tasks: 200, faults: 6 });
  expect(report.breaches).toEqual([]);
  expect(Object.keys(report.faults)).toHaveLength(6);
  expect(report.states.completed).toBeGreaterThan(100);
}, 300_000);

// The run above has one rolling restart among its faults.
test.runIf(fullMatrix)(
  "rolling restarts under load fail no task",
  async () => {
    const report = await runChaos({ seed: 2, tasks: 100, faults: 3, kinds: ["rolling restart"] });
    expect(report.breaches).toEqual([]);
    expect(Object.keys(report.states).sort()).toEqual(["canceled", "completed"]);
    expect(report.recoveries).toEqual({});
  },
  300_000,
);
