import { useMemo } from "react";
import type { TaskDetail } from "@/lib/contracts/tasks";
import { isEnded } from "@/lib/task-state";
import { useRead } from "../_data/api";
import { useSeenRows, useStill } from "../_data/still";
import { Callout } from "../_ui/callout";
import { approvalIdOf, ApprovalRequest } from "./approval-request";

/** The tool calls that hold a task up: its own, and its children's at any depth. Each stays once it is decided. */
export function AwaitedCalls({ task, isChild }: { task: TaskDetail; isChild?: boolean }) {
  const calls = useSeenRows(
    useMemo(() => (task.awaitedCall ? [{ task, call: task.awaitedCall }] : []), [task]),
    approvalIdOf,
  );
  const children = useSeenRows(
    useMemo(() => task.children.filter(({ state }) => !isEnded(state)), [task]),
    ({ id }) => id,
  );
  const title = isChild ? "A child task waits for approval" : "Waiting for approval";

  return (
    <>
      {calls.map(({ call }) => {
        const waiting = call.callId === task.awaitedCall?.callId;
        return (
          <Callout
            key={call.callId}
            tone={waiting ? "warn" : "info"}
            title={waiting ? title : "No longer waiting"}
          >
            <ApprovalRequest task={task} call={call} waiting={waiting} />
          </Callout>
        );
      })}
      {children.map(({ id }) => (
        <CallsOfChild key={id} id={id} />
      ))}
    </>
  );
}

function CallsOfChild({ id }: { id: string }) {
  const child = useStill(useRead("getTask", { params: { id } }).data);
  return child && <AwaitedCalls isChild task={child} />;
}
