import clsx from "clsx";
import { memo, useMemo } from "react";
import type { TaskDetail } from "@/lib/contracts/tasks";
import type { TimelineEntry } from "@/lib/contracts/timeline";
import { useAll } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { useStill } from "../_data/still";
import { tones } from "../_ui/badge";
import { Card } from "../_ui/card";
import { CodeBlock } from "../_ui/copy";
import { Disclosure } from "../_ui/disclosure";
import { formatDuration, formatJson, formatMoment, msBetween } from "../_ui/format";
import { Tabs } from "../_ui/tabs";
import { describe } from "./describe";
import { foldTimeline, type TimelineRow } from "./fold";
import { LongList } from "./long-list";
import { useLog } from "./use-log";

export function Timeline({ task }: { task: TaskDetail }) {
  return (
    <Card>
      <Loaded query={useLog(task.id)}>{(log) => <Views latest={log} task={task} />}</Loaded>
    </Card>
  );
}

function Views({ latest, task }: { latest: TimelineEntry[]; task: TaskDetail }) {
  const log = useStill(latest);
  return (
    <div className="-mt-2.5">
      <Tabs
        label="Views of the task"
        panels={{ Timeline: <Rows log={log} task={task} />, "Raw events": <RawEvents log={log} /> }}
      />
    </div>
  );
}

function Rows({ log, task }: { log: TimelineEntry[]; task: TaskDetail }) {
  // Webhook attempts are not in the log, and go on after the task has ended.
  const attempts = useAll("listDeliveries", { query: { taskId: task.id } }, { refetchInterval: 3000 });
  const deliveries = useStill(attempts.data);
  const rows = useMemo(() => foldTimeline(log, deliveries), [log, deliveries]);
  const totalMs = Math.max(1, msBetween(task.createdAt, log.at(-1)?.at ?? task.createdAt));

  return (
    <LongList label="Timeline" items={rows} idOf={({ id }) => id} rowHeight={56}>
      {(row, index) => (
        <Row
          row={row}
          task={task}
          totalMs={totalMs}
          previous={rows[index - 1]}
          last={index === rows.length - 1}
        />
      )}
    </LongList>
  );
}

interface RowProps {
  row: TimelineRow;
  previous: TimelineRow | undefined;
  task: TaskDetail;
  totalMs: number;
  last: boolean;
}

const Row = memo(function Row({ row, previous, task, totalMs, last }: RowProps) {
  const {
    icon: Icon,
    tone = "neutral",
    title,
    notes = [],
    body,
    endedAt = row.end?.at,
  } = describe(row, task);
  const { at } = row.entry;
  const tookMs = endedAt === undefined ? undefined : msBetween(at, endedAt);
  const share = (ms: number) => `${Math.min(100, Math.max(0, (ms / totalMs) * 100))}%`;
  const allNotes = [
    ...notes,
    row.voided && "void",
    tookMs !== undefined && `took ${formatDuration(tookMs)}`,
  ].filter(Boolean);

  return (
    <div className="flex gap-3">
      <div className="flex flex-col items-center">
        <span className={clsx("grid size-6 shrink-0 place-items-center rounded-full", tones[tone])}>
          <Icon className="size-3.5" />
        </span>
        {!last && <span className="bg-line w-px flex-1" />}
      </div>
      <div className={clsx("min-w-0 flex-1", !last && "pb-3")}>
        <div className="flex items-start gap-3">
          <p className="min-w-0 flex-1 pt-0.5 wrap-anywhere">
            <span className="mr-1 font-medium">{title}</span>{" "}
            <span className="text-muted text-xs">{allNotes.join(" · ")}</span>
          </p>
          <time
            dateTime={at}
            title={formatMoment(at)}
            className="text-muted shrink-0 text-xs leading-6 tabular-nums"
          >
            {previous
              ? `+${formatDuration(msBetween(previous.entry.at, at))}`
              : new Date(at).toLocaleTimeString()}
          </time>
          <span aria-hidden className="bg-hover mt-2.25 flex h-1.5 w-28 shrink-0 rounded-full max-md:hidden">
            <span style={{ width: share(msBetween(task.createdAt, at)) }} />
            <span
              className={clsx("min-w-1.5 shrink-0 rounded-full", endedAt ? "bg-accent" : "bg-edge")}
              style={{ width: share(tookMs ?? 0) }}
            />
          </span>
        </div>
        {body && (
          <div className={clsx("text-soft mt-1 wrap-anywhere", row.voided && "line-through")}>{body}</div>
        )}
      </div>
    </div>
  );
});

function RawEvents({ log }: { log: TimelineEntry[] }) {
  return (
    <LongList label="Raw events" items={log} idOf={({ seq }) => seq} rowHeight={24}>
      {(entry) => (
        <Disclosure
          summary={
            <span className="font-mono text-xs">
              {entry.seq} <span className="text-ink">{entry.type}</span> {entry.at}
            </span>
          }
        >
          {() => <CodeBlock wrap label={`event ${entry.seq}`} code={formatJson(entry)} />}
        </Disclosure>
      )}
    </LongList>
  );
}
