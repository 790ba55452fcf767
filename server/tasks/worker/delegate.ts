import { randomUUID } from "node:crypto";
import { context, propagation } from "@opentelemetry/api";
import { v7 as uuid } from "uuid";
import { isEnded, needsCaller } from "@/lib/task-state";
import { findCurrentVersion, type AgentVersion } from "../../agents/versions";
import { BerthError } from "../../core/errors";
import { cancel } from "../cancel";
import { continueTask } from "../continue-task";
import type { Draft } from "../draft";
import type { SendRequest } from "../engine";
import { openTask } from "../open-task";
import type { Parts } from "../parts";
import type { Delegation, DelegationResult } from "../runtime";
import { settleChildren } from "../settle";
import type { Task } from "../task";
import { roomUnderCap } from "../transitions";
import { receiptOf, resultOf } from "../view";
import type { Lease } from "./lease";

/** The turn that a child works for. */
export interface Delegator {
  lease: Lease;
  write(revise: (draft: Draft) => void): Promise<unknown>;
}

type Refusal = Extract<DelegationResult, { error: string }>;

const unknownTask: Refusal = {
  error: "unknown-task",
  message: "No task with that id is waiting for an answer.",
};

function refusalOf(
  { config, runtime }: Parts,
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
function requestFor(parent: Task, agent: AgentVersion, childId: string, { parts }: Delegation): SendRequest {
  const { identity, origin } = parent;
  const cap = Math.max(0, roomUnderCap(parent)) + (parent.children[childId]?.receipt?.costMicroUsd ?? 0);
  const carrier: { traceparent?: string } = {};
  propagation.inject(context.active(), carrier);
  return {
    keyId: origin.keyId,
    agent,
    message: { messageId: randomUUID(), role: "ROLE_USER", parts },
    hidden: true,
    maxCostMicroUsd: Number.isFinite(cap) ? cap : undefined,
    identity: identity
      ? { subject: identity.subject, actors: [...identity.actors, origin.agentId] }
      : undefined,
    traceparent: carrier.traceparent,
  };
}

async function sendToChild(
  parts: Parts,
  parent: Task,
  request: SendRequest,
  childId: string,
  isNew: boolean,
) {
  const child = {
    id: childId,
    parentId: parent.origin.id,
    ancestors: [...parent.ancestors, parent.origin.agentId],
  };
  if (isNew) return openTask(parts, request, { child });
  return continueTask(parts, { id: childId }, request).catch((error) => {
    if (error instanceof BerthError && error.code === "task-ended") return undefined;
    throw error;
  });
}

export async function delegate(
  parts: Parts,
  { lease, write }: Delegator,
  delegation: Delegation,
): Promise<DelegationResult> {
  const { workspaceId, id: parentId } = lease.task.origin;
  const agent = await findCurrentVersion(parts.db, workspaceId, delegation.agentId);
  if (!agent) return { error: "unknown-agent", message: "That agent no longer exists." };
  const refusal = refusalOf(parts, lease.task, agent, delegation);
  if (refusal) return refusal;

  // The parent names the child before it exists, so that whoever ends the parent finds it.
  const link = { type: "child", childId: delegation.taskId ?? uuid(), agentId: agent.agentId } as const;
  await write((draft) => draft.add(link));
  const request = requestFor(lease.task, agent, link.childId, delegation);

  let child = await parts.slots
    .lend(async () => {
      const sent = await sendToChild(
        parts,
        lease.task,
        request,
        link.childId,
        delegation.taskId === undefined,
      );
      return sent && parts.reader.until(sent, needsCaller, lease.signal);
    })
    .catch(async (error) => {
      // The parent may have been ended and settled just before the child was stored.
      const parent = await parts.store.load({ id: parentId });
      if (parent && isEnded(parent.status.state)) await settleChildren(parts, parent);
      throw error;
    });
  if (!child) return unknownTask;

  const limit = parts.config.BERTH_MAX_CHILD_QUESTIONS;
  const askedTooOften = child.status.state === "input-required" && child.received > limit;
  if (askedTooOften) child = await cancel(parts, { workspaceId }, link.childId);
  const receipt = receiptOf(child);
  await write((draft) => draft.add({ ...link, receipt }));
  if (!askedTooOften) return resultOf(child);
  const message = `The agent was stopped for asking more than ${limit} questions (BERTH_MAX_CHILD_QUESTIONS).`;
  return { error: "too-many-questions", message };
}
