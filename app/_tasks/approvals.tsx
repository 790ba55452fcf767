"use client";

import { ShieldCheck } from "lucide-react";
import { usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { LinkButton } from "../_ui/button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { PageHeader } from "../_ui/page-header";
import { Time } from "../_ui/time";
import { ApprovalRequest } from "./approval-request";
import { titleOf } from "./task-table";

export function Approvals() {
  const empty = (
    <Card flush>
      <Empty icon={ShieldCheck} title="Nothing is waiting">
        In a model agent's editor, mark a tool as needing approval. Each call to it then waits here.
      </Empty>
    </Card>
  );
  return (
    <>
      <PageHeader
        title="Approvals"
        description="Tool calls that wait for a yes or a no. An approval covers one call, with these arguments."
      />
      <List query={usePages("listApprovals", {})} empty={empty}>
        {(approvals) =>
          approvals.map(({ task, call }) => (
            <Card
              key={`${task.id} ${call.callId}`}
              title={titleOf(task)}
              description={
                <>
                  From {task.keyName} · asked <Time at={task.statusAt} />
                </>
              }
              actions={
                <LinkButton small href={`/tasks/${task.id}`}>
                  View task
                </LinkButton>
              }
            >
              <ApprovalRequest task={task} call={call} />
            </Card>
          ))
        }
      </List>
    </>
  );
}
