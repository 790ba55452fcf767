"use client";

import { CircleSlash } from "lucide-react";
import { useParams } from "next/navigation";
import { textOf } from "@/lib/content";
import type { TaskDetail } from "@/lib/contracts/tasks";
import { isEnded } from "@/lib/task-state";
import { SaveAsCase } from "../_cases/case-dialogs";
import { useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { useSession } from "../_data/session";
import { HeldNote, Still, useStill } from "../_data/still";
import { Timeline } from "../_timeline/timeline";
import { Callout } from "../_ui/callout";
import { Opener } from "../_ui/opener";
import { PageHeader } from "../_ui/page-header";
import { AwaitedCalls } from "./awaited-calls";
import { CancelDialog } from "./cancel-dialog";
import { EraseTask } from "./erase";
import { StateBadge, stateLooks } from "./state-badge";
import { TaskFacts } from "./task-facts";
import { titleOf } from "./task-table";
import { describeWaiting } from "./waiting";

export function TaskPage() {
  const { id } = useParams<{ id: string }>();
  return (
    <Still key={id}>
      <Loaded query={useRead("getTask", { params: { id } })}>{(task) => <Task latest={task} />}</Loaded>
    </Still>
  );
}

function Task({ latest }: { latest: TaskDetail }) {
  const { canEdit } = useSession();
  const task = useStill(latest);
  return (
    <>
      <PageHeader
        back={{ href: "/tasks", label: "Tasks" }}
        title={titleOf(task)}
        badges={<StateBadge state={task.state} />}
        actions={
          canEdit && (
            <>
              {task.agentName && <SaveAsCase task={task} />}
              {!task.parentId && <EraseTask id={task.id} />}
              {!isEnded(task.state) && (
                <Opener
                  variant="danger"
                  icon={CircleSlash}
                  dialog={(close) => <CancelDialog ids={[task.id]} onClose={close} />}
                >
                  Cancel task
                </Opener>
              )}
            </>
          )
        }
      />
      <AwaitedCalls task={task} />
      <Failure task={task} />
      {task.waiting && <WhyWaiting {...describeWaiting(task.waiting)} />}
      <div className="grid grid-cols-1 items-start gap-5 xl:grid-cols-[minmax(0,1fr)_19rem]">
        <Timeline task={task} />
        <TaskFacts task={task} />
      </div>
      {task !== latest && <HeldNote />}
    </>
  );
}

const WhyWaiting = ({ title, detail }: ReturnType<typeof describeWaiting>) => (
  <Callout tone="info" title={title}>
    {detail}
  </Callout>
);

const headlines: Record<string, string> = {
  fault: "The task failed, and the caller is not charged for this turn",
  unpaid: "The task could not be paid for",
  limit: "The task reached a limit",
  expired: "The task waited too long",
};

function Failure({ task: { state, reason, cause, statusMessage } }: { task: TaskDetail }) {
  if (state !== "failed" && state !== "rejected") return null;
  const told = textOf(statusMessage?.parts ?? []);
  return (
    <Callout tone="bad" title={headlines[reason ?? ""] ?? stateLooks[state].name}>
      {cause && cause !== told && <p className="font-mono text-xs leading-5 whitespace-pre-wrap">{cause}</p>}
      {told && <p className="text-soft">The caller was told: “{told}”</p>}
    </Callout>
  );
}
