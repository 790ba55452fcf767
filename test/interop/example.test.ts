import { expect, test } from "vitest";
import { launch } from "@/test/support/berth";

test("the example has its contract reviewed, blocking and by polling", async () => {
  const { exited, text } = launch(process.execPath, ["examples/contract-review/run.mjs"], {});
  expect((await exited).code, text.stderr).toBe(0);

  const [blocking, polling] = text.stdout.split("Polling:");
  expect(polling).toMatch(/TASK_STATE_(SUBMITTED|WORKING)/);
  for (const review of [blocking, polling]) {
    expect(review).toContain(
      '{"missing":["force majeure","dispute"],"risky":["penalty","unlimited liability"]}',
    );
    expect(review).toContain("Cost: 2500 micro-USD");
  }
});
