import fc from "fast-check";
import { expect, test } from "vitest";
import { heldBy, openAccount, withRows, withHold } from "@/server/billing/account";
import { chargeStep, holdFor, refundTurn, tokenCost } from "@/server/billing/pricing";

const options = { seed: 7, numRuns: 500 };
const tokens = fc.nat(10_000_000);
const rate = fc.integer({ min: 0, max: 1e11 });
const rates = fc.record({ perMillionInputTokens: rate, perMillionOutputTokens: rate });
const ref = { taskId: "task", turn: 1, step: 1 };

test("a cost is the exact product, rounded up to a micro-USD", () => {
  expect(tokenCost({ perMillionInputTokens: 1, perMillionOutputTokens: 1 }, 1, 1)).toBe(1);
  fc.assert(
    fc.property(rates, tokens, tokens, (rates, input, output) => {
      const exact =
        BigInt(input) * BigInt(rates.perMillionInputTokens) +
        BigInt(output) * BigInt(rates.perMillionOutputTokens);
      const excess = BigInt(tokenCost(rates, input, output)) * 1_000_000n - exact;
      return excess >= 0n && excess < 1_000_000n;
    }),
    options,
  );
});

test("with nothing to spare, whatever a step reports, it is charged no more than was released, and a refund undoes it", () => {
  const usage = fc.record({ inputTokens: tokens, outputTokens: tokens, estimated: fc.boolean() });
  const outcome = fc.constantFrom("continue", "pause", "complete", "reject", "stopped", "fault");
  const total = (entries) => entries.reduce((sum, { amount }) => sum + amount, 0);
  fc.assert(
    fc.property(fc.nat(), rates, tokens, usage, outcome, (price, rates, input, usage, outcome) => {
      const before = withHold(openAccount(price), holdFor(rates, input, 4096));
      const entries = chargeStep(before, ref, usage, outcome);
      expect(total(entries)).toBeLessThanOrEqual(heldBy(before) - heldBy(withRows(before, entries)));
      expect(total([...entries, ...refundTurn("task", 1, entries)])).toBe(0);
    }),
    options,
  );
});
