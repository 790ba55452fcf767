import { z } from "zod";
import { microUsd } from "./fields";
import { amount, time, word } from "./route";

/** A month is a calendar month in UTC. */
export const periods = ["month", "lifetime"] as const;

export const budgetInput = z.object({ amountMicroUsd: microUsd, period: word(periods) });

export const budget = z.object({
  amountMicroUsd: amount,
  period: word(periods),
  /** In the period, less its refunds. */
  spentMicroUsd: amount,
  heldMicroUsd: amount,
  leftMicroUsd: amount,
  /** Null for a lifetime budget. */
  renewsAt: time.nullable(),
});

export type Period = (typeof periods)[number];
export type BudgetInput = z.infer<typeof budgetInput>;
export type Budget = z.infer<typeof budget>;
