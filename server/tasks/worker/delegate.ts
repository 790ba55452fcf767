import { context, propagation } from "@opentelemetry/api";
import { v5 as uuidFrom } from "uuid";
import type { Message } from "@/lib/content";
import { isEnded, needsCaller } from "@/lib/task-state";
import type { AgentVersion } from "../../agents/agent-version";
import { findCurrentVersion } from "../../agents/versions";
import { isUniqueViolation } from "../../core/database-errors";
import { BerthError } from "../../core/errors";
import { newId } from "../../core/ids";
import { throughOutage } from "../../core/outage";
import { cancel } from "../cancel";
import { continueTask } from "../continue-task";
import type { EngineDeps } from "../deps";
import type { ExtraWrite, SendRequest } from "../engine";
import { openTask } from "../open-task";
import { AgentPaused, taskNotFound } from "../refusals";
import type { Delegation, DelegationResult } from "../runtime";
import { settle } from "../settle";
import type { Task } from "../task";
import { roomUnderCap } from "../transitions";
import { historyOf, receiptOf, resultOf } from "../view";
import type { Turn } from "./turn";

type Refusal = Extract<DelegationResult, { error: string }>;

const unknownTask: Refusal = {
  error: "unknown-task",
  message: "No task with that id is waiting for an answer.",
};

function refusalOf(
  { config, runtime }: EngineDeps,
  parent: Task,
  agent: AgentVersion,
  { parts, taskId }: Delegation,
): Refusal | undefined {
  const chain = [...parent.ancestors, parent.origin.agentId];
  if (chain.includes(agent.agentId))
    return { error: "cycle", message: "That agent is already waiting for this task." };
  if (chain.length > config.BERTH_MAX_DELEGATION_DEPTH) {
    const limit = `${config.BERTH_MAX_DELEGATION_DEPTH} levels (BERTH_MAX_DELEGATION_DEPTH)`;
    return { error: "too-deep", message: `Agents may not delegate deeper than ${limit}.` };
  }
  if (taskId !== undefined && parent.children[taskId]?.agentId !== agent.agentId) return unknownTask;
  try {
    runtime.admit(agent, parts, []);
  } catch (error) {
    if (!(error instanceof BerthError)) throw error;
    return { error: "unsupported-content", message: error.message };
  }
}

/** A child is paid for by its parent's key, within what is left of its parent's cap, and acts for the same user. */
function requestFor(parent: Task, agent: AgentVersion, childId: string, message: Message): SendRequest {
  const { identity, origin } = parent;
  const cap = Math.max(0, roomUnderCap(parent)) + (parent.children[childId]?.receipt?.costMicroUsd ?? 0);
  const carrier: { traceparent?: string } = {};
  propagation.inject(context.active(), carrier);
  return {
    keyId: origin.keyId,
    agent,
    message,
    via: origin.via,
    hidden: true,
    maxCostMicroUsd: Number.isFinite(cap) ? cap : undefined,
    identity: identity
      ? { subject: identity.subject, actors: [...identity.actors, origin.agentId] }
      : undefined,
    traceparent: carrier.traceparent,
  };
}

/** A parent may be erased at any moment. The lock makes the erasure see the child, or the child see no parent. */
const requireParent: ExtraWrite = async (tx, { origin }) => {
  const found = await tx.$queryRaw<
    unknown[]
  >`SELECT 1 FROM tasks WHERE id = ${origin.parentId}::uuid FOR KEY SHARE`;
  if (found.length === 0) throw taskNotFound();
};

/** Starts or answers the child, unless an earlier try has. */
async function sendOnce(
  deps: EngineDeps,
  parent: Task,
  request: SendRequest,
  childId: string,
  isAnswer: boolean,
): Promise<Task | Refusal> {
  const ref = { id: childId };
  const child = await deps.store.load(ref);
  if (child && historyOf(child).some(({ messageId }) => messageId === request.message.messageId))
    return child;
  try {
    if (isAnswer) return (await continueTask(deps, ref, request)) ?? unknownTask;
    const ancestors = [...parent.ancestors, parent.origin.agentId];
    return await openTask(
      deps,
      { ...request, extraWrite: requireParent },
      { child: { ...ref, parentId: parent.origin.id, ancestors } },
    );
  } catch (error) {
    if (isUniqueViolation(error)) return (await deps.store.load(ref)) ?? unknownTask;
    if (error instanceof AgentPaused) return { error: "paused", message: error.message };
    if (error instanceof BerthError && error.code === "too-large")
      return { error: error.code, message: error.message };
    if (error instanceof BerthError && error.code === "task-ended") return unknownTask;
    throw error;
  }
}

/** A call that is made again, after a hand-over or a crash, finds its child and waits on. `signal` ends the wait. */
export async function delegate(
  { deps, writer, slot }: Turn,
  delegation: Delegation,
  callId: string,
  signal: AbortSignal,
): Promise<DelegationResult> {
  const { workspaceId, id: parentId } = writer.task.origin;
  const agent = await throughOutage(
    () => findCurrentVersion(deps.db, workspaceId, delegation.agentId),
    signal,
  );
  if (!agent) return { error: "unknown-agent", message: "That agent no longer exists." };
  const refusal = refusalOf(deps, writer.task, agent, delegation);
  if (refusal) return refusal;

  const [calledBefore] =
    Object.entries(writer.task.children).find(([, { callIds }]) => callIds?.includes(callId)) ?? [];
  const childId = delegation.taskId ?? calledBefore ?? newId();
  // The parent names the child before it exists, so that whoever ends the parent finds it.
  const called = { type: "child", childId, agentId: agent.agentId } as const;
  await writer.write((change) => change.add({ ...called, callId }));

  const message: Message = {
    messageId: uuidFrom(callId, parentId),
    role: "ROLE_USER",
    parts: delegation.parts,
  };
  const request = requestFor(writer.task, agent, childId, message);
  async function sendAndWait(): Promise<Task | Refusal> {
    const send = () => sendOnce(deps, writer.task, request, childId, delegation.taskId !== undefined);
    const sent = await throughOutage(send, signal);
    return "error" in sent ? sent : deps.reader.until(sent, needsCaller, signal);
  }
  let child = await slot.releaseWhile(sendAndWait, signal).catch(async (error) => {
    // The parent may have been ended and settled just before the child was stored.
    const parent = await deps.store.load({ id: parentId }).catch(() => undefined);
    if (parent && isEnded(parent.status.state)) await settle(deps, parent);
    throw error;
  });
  if ("error" in child) return child;

  const limit = deps.config.BERTH_MAX_CHILD_QUESTIONS;
  const askedTooOften = child.status.state === "input-required" && child.received > limit;
  if (askedTooOften) child = await cancel(deps, { workspaceId }, childId);
  const receipt = receiptOf(child);
  await writer.write((change) => change.add({ ...called, receipt }));
  if (!askedTooOften) return resultOf(child);
  return {
    error: "too-many-questions",
    message: `The agent was stopped for asking more than ${limit} questions (BERTH_MAX_CHILD_QUESTIONS).`,
  };
}
