import { scoresOf, type TestRunSummary } from "@/lib/contracts/test-runs";
import { Badge } from "../_ui/badge";

export const Scores = ({ run }: { run: TestRunSummary }) => (
  <span className="flex flex-wrap gap-1.5">
    {scoresOf(run).map(({ name, score: { passed, failed, total } }) => (
      <Badge key={name} tone={passed === total ? "good" : failed > 0 ? "bad" : "neutral"}>
        {name}: {passed} of {total} passed
      </Badge>
    ))}
  </span>
);
