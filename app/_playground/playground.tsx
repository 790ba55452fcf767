"use client";

import { MessagesSquare, Plus, Square } from "lucide-react";
import type { ReactNode } from "react";
import type { Agent } from "@/lib/contracts/agents";
import { formatMicroUsd } from "@/lib/money";
import { isEnded, type TaskState } from "@/lib/task-state";
import { useAgent } from "../_agents/agent-frame";
import { cardSummary } from "../_content/agent-card";
import { Parts } from "../_content/parts";
import { useRead } from "../_data/api";
import { useSession } from "../_data/session";
import { HeldNote, Still, useStill } from "../_data/still";
import { AwaitedCalls } from "../_tasks/awaited-calls";
import { StateBadge } from "../_tasks/state-badge";
import { describeWaiting } from "../_tasks/waiting";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { Link } from "../_ui/link";
import type { ChatState } from "./chat";
import { Composer } from "./composer";
import type { Bubble } from "./conversation";
import { useChat } from "./use-chat";

export function Playground() {
  const agent = useAgent();
  const { canEdit } = useSession();
  if (canEdit) return <Conversation key={agent.id} agent={agent} />;
  return (
    <Card flush>
      <Empty icon={MessagesSquare} title="The playground is for members and owners">
        Each message makes a real task and a real charge. Ask an owner if you need to try this agent.
      </Empty>
    </Card>
  );
}

function Conversation({ agent }: { agent: Agent }) {
  const [state, chat] = useChat(agent.id);
  const { conversation, sending = false } = state;
  const { bubbles, task } = conversation;

  return (
    <Card
      flush
      title="Playground"
      description={agent.draftRevision && `You are talking to draft ${agent.draftRevision}.`}
      actions={
        <Button
          small
          icon={Plus}
          disabled={bubbles.length === 0 && !state.unanswered}
          onClick={() => chat.reset()}
        >
          New conversation
        </Button>
      }
    >
      <Still>
        <Log latest={state}>
          <Examples agent={agent} busy={sending} onPick={(text) => chat.send([{ text }])} />
        </Log>
      </Still>
      <Composer
        placeholder={task?.state === "input-required" ? "Answer the question" : `Write to ${agent.name}`}
        sending={sending}
        onSend={(parts) => chat.send(parts)}
      >
        {task && !isEnded(task.state) && (
          <Button variant="danger" icon={Square} onClick={() => chat.cancel(task.id)}>
            Cancel task
          </Button>
        )}
      </Composer>
    </Card>
  );
}

/** `children` stand in for a conversation that has not begun. */
function Log({ latest, children }: { latest: ChatState; children: ReactNode }) {
  const state = useStill(latest);
  const { bubbles, task } = state.conversation;
  return (
    // Reversed, so that the browser itself keeps the newest text in view.
    <div
      role="log"
      aria-label="Conversation"
      tabIndex={0}
      className="flex h-[calc(100dvh-32rem)] min-h-72 flex-col-reverse overflow-y-auto -outline-offset-2 md:h-[calc(100dvh-26rem)]"
    >
      <div className="flex flex-1 flex-col gap-3 p-4">
        {bubbles.length === 0 && children}
        {bubbles.map((bubble) => (
          <BubbleView key={bubble.id} bubble={bubble} />
        ))}
        {task && <TaskLine key={task.id} id={task.id} state={task.state} />}
        {state.reconnecting && <Callout tone="warn" title="The stream broke. Reconnecting…" />}
        {state.error && <Callout tone="bad" title={state.error} />}
        {state !== latest && <HeldNote />}
      </div>
    </div>
  );
}

function Examples({ agent, busy, onPick }: { agent: Agent; busy: boolean; onPick: (text: string) => void }) {
  const card = useRead("previewCard", { body: agent }).data ?? {};
  const [example] = cardSummary.parse(card).skills.flatMap((skill) => skill.examples);
  return (
    <div className="m-auto max-w-full">
      <Empty
        icon={MessagesSquare}
        title="Try it as a caller would"
        action={
          example && (
            <Button title={example} busy={busy} onClick={() => onPick(example)}>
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

/** The caller's view of the state, with what only an owner sees: the cause of a failure, and calls to approve. */
function TaskLine({ id, state }: { id: string; state: TaskState }) {
  const task = useStill(useRead("getTask", { params: { id } }).data);
  return (
    <>
      {task && <AwaitedCalls task={task} />}
      {task?.cause && state === "failed" && <Callout tone="bad" title={task.cause} />}
      <p className="text-muted flex flex-wrap items-center gap-x-3 gap-y-1 text-xs">
        <StateBadge state={state} />
        {task && formatMicroUsd(task.receipt.costMicroUsd)}
        {task?.waiting && <span>{describeWaiting(task.waiting).title}</span>}
        <Link href={`/tasks/${id}`} target="_blank" className="link">
          View task
        </Link>
      </p>
    </>
  );
}
