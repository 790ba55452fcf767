import type { ReactNode } from "react";
import type { TaskDetail, TaskSummary } from "@/lib/contracts/tasks";
import { formatMicroUsd } from "@/lib/money";
import { viaNames } from "@/lib/via";
import { CustomerLink } from "../_customers/customer-choice";
import { useRead } from "../_data/api";
import { useStill } from "../_data/still";
import { LinkButton } from "../_ui/button";
import { Card, Facts } from "../_ui/card";
import { CopyId } from "../_ui/copy";
import { formatMoment, formatTokens, shortId } from "../_ui/format";
import { Link } from "../_ui/link";
import { StateBadge } from "./state-badge";
import { Elapsed, titleOf } from "./task-table";

const link = (href: string, text: ReactNode) => (
  <Link href={href} className="link">
    {text}
  </Link>
);

export function TaskFacts({ task }: { task: TaskDetail }) {
  const { id, keyId, contextId, receipt, identity } = task;
  const context = useStill(useRead("listTasks", { query: { keyId, contextId, limit: 10 } }).data);
  const others = context?.items.filter((other) => other.id !== id && other.parentId !== id) ?? [];

  return (
    <div className="space-y-5">
      <Card title="Details">
        <Facts
          facts={{
            Agent: task.agentName ? link(`/agents/${task.agentId}`, task.agentName) : "Deleted",
            Version: task.draftRevision ? `Draft ${task.draftRevision}` : task.agentVersion,
            Key: link(`/tasks?keyId=${keyId}`, task.keyName),
            Customer: task.customerId && <CustomerLink id={task.customerId} />,
            "Way in": viaNames[task.via],
            "End user": identity && [identity.subject, ...identity.actors].join(" → "),
            Parent: task.parentId && link(`/tasks/${task.parentId}`, `Task ${shortId(task.parentId)}`),
            Created: formatMoment(task.createdAt),
            Duration: <Elapsed task={task} />,
            Tokens: formatTokens(receipt),
            Cost: link(`/usage/ledger?partOf=${id}`, formatMicroUsd(receipt.costMicroUsd)),
            "Without children": task.children.length > 0 && formatMicroUsd(task.costMicroUsd),
            Held: task.heldMicroUsd > 0 && formatMicroUsd(task.heldMicroUsd),
            Id: <CopyId id={id} name="task id" />,
            Context: <CopyId id={contextId} name="context id" />,
          }}
        />
      </Card>
      {task.children.length > 0 && (
        <Card flush title="Child tasks">
          <TaskLinks tasks={task.children} />
        </Card>
      )}
      {others.length > 0 && (
        <Card
          flush
          title="In this context"
          actions={
            <LinkButton small href={`/tasks?${new URLSearchParams({ keyId, contextId })}`}>
              See all
            </LinkButton>
          }
        >
          <TaskLinks tasks={others} />
        </Card>
      )}
    </div>
  );
}

function TaskLinks({ tasks }: { tasks: TaskSummary[] }) {
  return (
    <ul className="divide-y">
      {tasks.map((task) => (
        <li key={task.id}>
          <Link
            href={`/tasks/${task.id}`}
            className="hover:bg-sunken flex items-center gap-2 px-4 py-2.5 -outline-offset-2"
          >
            <span className="flex-1 truncate">{titleOf(task)}</span>
            <span className="text-muted text-xs tabular-nums">{formatMicroUsd(task.totalCostMicroUsd)}</span>
            <StateBadge state={task.state} />
          </Link>
        </li>
      ))}
    </ul>
  );
}
