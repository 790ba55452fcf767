"use client";

import { MessagesSquare, Plus, Square } from "lucide-react";
import Link from "next/link";
import type { Agent } from "@/lib/contracts/agents";
import { formatMicroUsd } from "@/lib/money";
import { isEnded, type TaskState } from "@/lib/task-state";
import { useAgent } from "../_agents/agent-frame";
import { cardSummary } from "../_content/agent-card";
import { Parts } from "../_content/parts";
import { useRead } from "../_data/api";
import { ApprovalRequest } from "../_tasks/approval-request";
import { StateBadge } from "../_tasks/state-badge";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { Composer } from "./composer";
import type { Bubble } from "./conversation";
import { useConversation } from "./use-conversation";

export function Playground() {
  const agent = useAgent();
  const { conversation, error, send, cancel, reset } = useConversation(agent.id);
  const { bubbles, task } = conversation;

  return (
    <Card
      flush
      title="Playground"
      actions={
        <Button small icon={Plus} disabled={bubbles.length === 0} onClick={reset}>
          New conversation
        </Button>
      }
    >
      {/* Reversed, so that the browser itself keeps the newest text in view. */}
      <div
        role="log"
        aria-label="Conversation"
        tabIndex={0}
        className="flex h-[calc(100dvh-32rem)] min-h-52 flex-col-reverse overflow-y-auto -outline-offset-2 md:h-[calc(100dvh-26rem)]"
      >
        <div className="flex flex-1 flex-col gap-3 p-4">
          {bubbles.length === 0 && <Examples agent={agent} onPick={(text) => send([{ text }])} />}
          {bubbles.map((bubble) => (
            <BubbleView key={bubble.id} bubble={bubble} />
          ))}
          {task && <TaskLine id={task.id} state={task.state} />}
          {error && <Callout tone="bad" title={error} />}
        </div>
      </div>
      <Composer
        placeholder={task?.state === "input-required" ? "Answer the question" : `Write to ${agent.name}`}
        onSend={send}
      >
        {task && !isEnded(task.state) && (
          <Button variant="danger" icon={Square} onClick={() => cancel(task.id)}>
            Cancel task
          </Button>
        )}
      </Composer>
    </Card>
  );
}

function Examples({ agent, onPick }: { agent: Agent; onPick: (text: string) => void }) {
  const card = useRead("previewCard", { body: agent }).data ?? {};
  const [example] = cardSummary.parse(card).skills.flatMap((skill) => skill.examples);
  return (
    <div className="m-auto max-w-full">
      <Empty
        icon={MessagesSquare}
        title="Try it as a caller would"
        action={
          example && (
            <Button title={example} onClick={() => onPick(example)}>
              Try its example
            </Button>
          )
        }
      >
        Messages go over A2A with the agent's playground key, so each makes a real task and a real charge.
      </Empty>
    </div>
  );
}

function BubbleView({ bubble }: { bubble: Bubble }) {
  if (bubble.kind === "state") return <TaskLine id={bubble.taskId} state={bubble.state} />;
  const fromCaller = bubble.kind === "caller";
  return (
    <div
      className={
        fromCaller ? "bg-accent-wash max-w-[85%] self-end rounded-xl rounded-br-sm px-3 py-2" : "max-w-3xl"
      }
    >
      <span className="sr-only">{fromCaller ? "You:" : "Agent:"}</span>
      <Parts
        parts={bubble.kind === "artifact" ? bubble.artifact.parts : bubble.parts}
        verbatim={fromCaller}
      />
    </div>
  );
}

/** The caller's view of the state, with what only an owner sees: the cause of a failure, and a call to approve. */
function TaskLine({ id, state }: { id: string; state: TaskState }) {
  const task = useRead("getTask", { params: { id } }).data;
  return (
    <>
      {task?.awaitedCall && (
        <Callout tone="warn" title="Waiting for approval">
          <ApprovalRequest key={task.awaitedCall.callId} task={task} call={task.awaitedCall} />
        </Callout>
      )}
      {task?.cause && state === "failed" && <Callout tone="bad" title={task.cause} />}
      <p className="text-muted flex items-center gap-3 text-xs">
        <StateBadge state={state} />
        {task && formatMicroUsd(task.receipt.costMicroUsd)}
        <Link href={`/tasks/${id}`} target="_blank" prefetch={false} className="link">
          View task
        </Link>
      </p>
    </>
  );
}
