import { scoresOf, type TestResult, type TestRun } from "@/lib/contracts/test-runs";
import { formatMicroUsd } from "@/lib/money";

export const failuresOf = ({ checks }: TestResult) =>
  checks
    .filter(({ passed }) => !passed)
    .map(({ name, detail, judgedBy }) =>
      [`Expected: ${name}${judgedBy ? ` (model-judged by ${judgedBy})` : ""}.`, detail]
        .filter(Boolean)
        .join(" "),
    );

function cellOf(result: TestResult | null): string {
  if (!result) return "";
  const { verdict, durationMs, costMicroUsd, checks } = result;
  const judged = checks.some(({ judgedBy }) => judgedBy) ? ", model-judged" : "";
  const word = verdict === "passed" ? verdict : verdict.toUpperCase();
  return `${word}  ${(durationMs / 1000).toFixed(1)} s  ${formatMicroUsd(costMicroUsd)}${judged}`;
}

function toTable(rows: string[][]): string {
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widthOf(column)))
        .join("   ")
        .trimEnd(),
    )
    .join("\n");
}

/** A table of the cases, and then why each that failed did. */
export function reportOf(run: TestRun): string {
  const scores = scoresOf(run);
  const table = toTable([
    ["Case", ...scores.map(({ name }) => name)],
    ...run.cases.map((each) => [each.name, ...scores.map(({ side }) => cellOf(each[side]))]),
    [
      "",
      ...scores.map(
        ({ score }) => `${score.passed} of ${score.total} passed, ${formatMicroUsd(score.costMicroUsd)}`,
      ),
    ],
  ]);
  const failures = run.cases.flatMap((each) =>
    scores.flatMap(({ side, name }) => {
      const result = each[side];
      if (result?.verdict !== "failed") return [];
      const answer = `Answer: ${JSON.stringify(result.answer.slice(0, 300))}`;
      return [`${each.name}, on ${name.toLowerCase()}:`, ...failuresOf(result), answer].join("\n  ");
    }),
  );
  return [table, ...failures].join("\n\n");
}
