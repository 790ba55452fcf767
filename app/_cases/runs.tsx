import { Check as Tick, Square, X } from "lucide-react";
import { useState } from "react";
import {
  scoresOf,
  type Check,
  type TestResult,
  type TestRun,
  type TestRunSummary,
} from "@/lib/contracts/test-runs";
import { formatMicroUsd } from "@/lib/money";
import { useAction, useApi, useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Badge, type Tone } from "../_ui/badge";
import { Button } from "../_ui/button";
import { Card } from "../_ui/card";
import { capitalize, formatDuration } from "../_ui/format";
import { Link } from "../_ui/link";
import { PickList } from "../_ui/pick-list";
import { Time } from "../_ui/time";
import { Scores } from "./scores";

export function Runs({ agentId }: { agentId: string }) {
  const pollWhile = ({ items }: { items: TestRunSummary[] }) => items.some(({ hasEnded }) => !hasEnded);
  const runs = useRead("listTestRuns", { params: { id: agentId } }, { pollWhile }).data?.items;
  // A new run is the one to look at.
  return runs?.[0] && <History key={runs[0].id} runs={runs} newest={runs[0].id} />;
}

function History({ runs, newest }: { runs: TestRunSummary[]; newest: string }) {
  const [picked, pick] = useState(newest);
  return (
    <div className="grid items-start gap-5 md:grid-cols-[15rem_minmax(0,1fr)]">
      <Card flush>
        <PickList label="Runs" items={runs} idOf={({ id }) => id} picked={picked} onPick={pick}>
          {(run) => (
            <>
              <span className="text-muted mb-1.5 block truncate text-xs">
                <Time at={run.createdAt} /> by {run.startedBy}
              </span>
              <Scores run={run} />
            </>
          )}
        </PickList>
      </Card>
      <Results key={picked} id={picked} />
    </div>
  );
}

function Results({ id }: { id: string }) {
  const api = useApi();
  const { canEdit } = useSession();
  const query = useRead("getTestRun", { params: { id } }, { pollWhile: ({ hasEnded }) => !hasEnded });
  const stop = useAction(() => api.cancelTestRun({ params: { id } }));
  const stopButton = (
    <Button small variant="danger" icon={Square} busy={stop.isPending} onClick={() => stop.mutate()}>
      Stop the run
    </Button>
  );
  return (
    <Card flush title="Results" actions={canEdit && query.data?.hasEnded === false && stopButton}>
      <Loaded query={query}>{(run) => <Cases run={run} />}</Loaded>
    </Card>
  );
}

const Cases = ({ run }: { run: TestRun }) => (
  <ul className="divide-y">
    {run.cases.map((each) => (
      <li key={each.id} className="space-y-2 p-4">
        <h3 className="font-medium wrap-anywhere">
          {each.name} {each.hasChanged && <Badge tone="warn">Edited since</Badge>}
        </h3>
        <div className="grid gap-4 sm:auto-cols-fr sm:grid-flow-col">
          {scoresOf(run).map(
            ({ side, name }) => each[side] && <Result key={side} name={name} result={each[side]} />,
          )}
        </div>
      </li>
    ))}
  </ul>
);

const tones: Record<TestResult["verdict"], Tone> = {
  waiting: "neutral",
  running: "info",
  passed: "good",
  failed: "bad",
  canceled: "neutral",
};

function Result({ name, result }: { name: string; result: TestResult }) {
  const { verdict, state, answer, checks, durationMs, costMicroUsd, taskId } = result;
  return (
    <div role="group" aria-label={name} className="min-w-0 space-y-2">
      <p className="text-muted flex flex-wrap items-center gap-x-3 gap-y-1 text-xs">
        {name}
        <Badge tone={tones[verdict]}>{capitalize(verdict)}</Badge>
        {state && <span>{formatDuration(durationMs)}</span>}
        {state && <span>{formatMicroUsd(costMicroUsd)}</span>}
        {taskId && (
          <Link href={`/tasks/${taskId}`} className="link">
            View task
          </Link>
        )}
      </p>
      {answer && (
        <div className="bg-sunken rounded-lg border px-3 py-2">
          <p className="line-clamp-6 wrap-anywhere whitespace-pre-wrap">{answer}</p>
        </div>
      )}
      <ul className="space-y-1 text-xs">
        {checks.map((check, index) => (
          <CheckLine key={index} {...check} />
        ))}
      </ul>
    </div>
  );
}

const CheckLine = ({ name, passed, detail, judgedBy }: Check) => (
  <li className="flex gap-1.5">
    {passed ? <Tick className="text-good" /> : <X className="text-bad" />}
    <span className="min-w-0 wrap-anywhere">
      <span className="sr-only">{passed ? "Met: " : "Not met: "}</span>
      {name} {judgedBy && <Badge tone="info">Model-judged by {judgedBy}</Badge>}
      {detail && <span className="text-muted block">{detail}</span>}
    </span>
  </li>
);
