"use client";

import { ShieldCheck } from "lucide-react";
import { useMemo, useState } from "react";
import type { PendingApproval } from "@/lib/contracts/tasks";
import { usePages, useRead } from "../_data/api";
import { statusOf } from "../_data/errors";
import { Loaded } from "../_data/loaded";
import { useSeenRows } from "../_data/still";
import { Button, LinkButton } from "../_ui/button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { PageHeader } from "../_ui/page-header";
import { Time } from "../_ui/time";
import { approvalIdOf, ApprovalRequest } from "./approval-request";
import { titleOf } from "./task-table";

export function Approvals() {
  const approvals = usePages("listApprovals", {});
  const [clearings, setClearings] = useState(0);
  return (
    <>
      <PageHeader
        title="Approvals"
        description="Tool calls that wait for a yes or a no. An approval covers one call, with these arguments."
        actions={
          <>
            {/* Below the cards, a new one would take its place. */}
            {approvals.hasNextPage && (
              <Button busy={approvals.isFetchingNextPage} onClick={() => approvals.fetchNextPage()}>
                Show older
              </Button>
            )}
            <Button onClick={() => setClearings(clearings + 1)}>Clear decided</Button>
          </>
        }
      />
      <Loaded query={approvals}>{(waiting) => <Queue key={clearings} waiting={waiting} />}</Loaded>
    </>
  );
}

/** New calls join at the end and decided ones keep their place, so no card ever moves by itself. */
function Queue({ waiting }: { waiting: PendingApproval[] }) {
  const oldestFirst = useMemo(
    () => waiting.toSorted((a, b) => a.task.statusAt.localeCompare(b.task.statusAt)),
    [waiting],
  );
  const listed = new Set(waiting.map(approvalIdOf));
  return (
    <>
      {useSeenRows(oldestFirst, approvalIdOf).map((approval) => {
        const id = approvalIdOf(approval);
        return <ApprovalCard key={id} {...approval} listed={listed.has(id)} />;
      })}
      {waiting.length === 0 && (
        <Card flush>
          <Empty icon={ShieldCheck} title="Nothing is waiting">
            In a model agent's editor, mark a tool as needing approval. Each call to it then waits here.
          </Empty>
        </Card>
      )}
    </>
  );
}

function ApprovalCard({ task, call, listed }: PendingApproval & { listed: boolean }) {
  // A call also leaves the list when newer ones push it on to a further page. Its task knows which.
  const { data, error } = useRead("getTask", { params: { id: task.id } }, { enabled: !listed });
  const moved =
    statusOf(error) === 404 || (data && data.seq > task.seq && data.awaitedCall?.callId !== call.callId);
  return (
    <Card
      title={titleOf(task)}
      description={
        <span className="block truncate">
          From {task.keyName} · asked <Time at={task.statusAt} />
        </span>
      }
      actions={
        <LinkButton small href={`/tasks/${task.id}`}>
          View task
        </LinkButton>
      }
    >
      <ApprovalRequest task={task} call={call} waiting={listed || !moved} />
    </Card>
  );
}
