import type { TaskSummary } from "@/lib/contracts/tasks";
import { formatMicroUsd } from "@/lib/money";
import { isEnded } from "@/lib/task-state";
import { viaNames } from "@/lib/via";
import { formatDuration, shortId } from "../_ui/format";
import { Table, TwoLines, type Column } from "../_ui/table";
import { Time, useClock } from "../_ui/time";
import { StateBadge } from "./state-badge";
import { describeWaiting } from "./waiting";

export const titleOf = (task: TaskSummary) => task.preview.trim() || `Task ${shortId(task.id)}`;

/** Counts up until the task ends. */
export function Elapsed({ task: { state, createdAt, statusAt } }: { task: TaskSummary }) {
  return useClock((now) => {
    const end = isEnded(state) ? Date.parse(statusAt) : Math.max(now, Date.parse(statusAt));
    return formatDuration(end - Date.parse(createdAt));
  });
}

const columns: Column<TaskSummary>[] = [
  {
    name: "Task",
    grow: true,
    cell: (task) => (
      <TwoLines
        href={`/tasks/${task.id}`}
        below={[
          task.waiting && describeWaiting(task.waiting).title,
          task.agentName ?? "Deleted agent",
          task.keyName,
          task.via !== "a2a" && viaNames[task.via],
          task.parentId && "child task",
        ]
          .filter(Boolean)
          .join(" · ")}
      >
        {titleOf(task)}
      </TwoLines>
    ),
  },
  { name: "State", cell: ({ state }) => <StateBadge state={state} /> },
  {
    name: "Id",
    from: "lg",
    cell: ({ id }) => (
      <code title={id} className="text-muted font-mono text-xs">
        {shortId(id)}
      </code>
    ),
  },
  { name: "Duration", right: true, from: "md", cell: (task) => <Elapsed task={task} /> },
  { name: "Cost", right: true, from: "md", cell: (task) => formatMicroUsd(task.totalCostMicroUsd) },
  { name: "Created", right: true, from: "sm", cell: (task) => <Time at={task.createdAt} /> },
];

export function TaskTable({ tasks, lead }: { tasks: TaskSummary[]; lead?: Column<TaskSummary> | false }) {
  return <Table label="Tasks" rows={tasks} columns={[lead ?? false, ...columns]} />;
}
