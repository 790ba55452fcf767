/** A key's or a customer's budget, in a form and on show. */
import type { Budget, BudgetInput, Period } from "@/lib/contracts/budgets";
import { formatMicroUsd } from "@/lib/money";
import * as codecs from "../_forms/codecs";
import { FieldRow, SelectField, TextField } from "../_forms/fields";
import { formatMoment } from "../_ui/format";
import { Meter } from "../_ui/meter";

/** In a form, no budget is one without an amount. */
interface BudgetValues {
  amountMicroUsd: number | null;
  period: Period;
}

export const budgetValues = (budget: Budget | null | undefined, period: Period): BudgetValues => ({
  amountMicroUsd: budget?.amountMicroUsd ?? null,
  period: budget?.period ?? period,
});

export const budgetFrom = ({ amountMicroUsd, period }: BudgetValues): BudgetInput | null =>
  amountMicroUsd === null ? null : { amountMicroUsd, period };

export function BudgetFields({ hint }: { hint: string }) {
  return (
    <FieldRow>
      <TextField
        name="budget.amountMicroUsd"
        label="Budget"
        inputMode="decimal"
        placeholder="No limit"
        codec={codecs.optional(codecs.dollars)}
        hint={hint}
      />
      <SelectField
        name="budget.period"
        label="Renews"
        options={[
          ["lifetime", "Never"],
          ["month", "Every month"],
        ]}
        hint="A month begins on the 1st, at 00:00 UTC."
      />
    </FieldRow>
  );
}

const describeBudget = ({ amountMicroUsd, period }: Budget) =>
  `${formatMicroUsd(amountMicroUsd)} ${period === "month" ? "a month" : "for life"}`;

export const budgetFacts = (budget: Budget | null) => ({
  Budget: budget ? describeBudget(budget) : "No limit",
  Left: budget && formatMicroUsd(budget.leftMicroUsd),
  Renews: budget?.renewsAt && formatMoment(budget.renewsAt),
});

export function BudgetMeter({ amountMicroUsd: max, leftMicroUsd: left }: Budget) {
  return <Meter label="Budget used" value={max - left} max={max} warn={left <= max * 0.1} />;
}

/** For a table's cell. */
export function BudgetUse(budget: Budget) {
  return (
    <div className="space-y-1 tabular-nums">
      <p>
        {formatMicroUsd(budget.spentMicroUsd)}
        <span className="text-muted text-xs @max-lg:hidden">
          {` of ${formatMicroUsd(budget.amountMicroUsd)}`}
          {budget.period === "month" && " a month"}
        </span>
      </p>
      <BudgetMeter {...budget} />
    </div>
  );
}
