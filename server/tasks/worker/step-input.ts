import type { AgentVersion } from "../../agents/versions";
import { throughOutage } from "../../core/outage";
import type { Parts } from "../parts";
import type { StepInput } from "../runtime";
import { delegate, type Delegator } from "./delegate";
import { earlierTasks, referencedTasks } from "./memory";

/** `unread` is how many messages the step is the first to see. */
export function stepInput(parts: Parts, parent: Delegator, agent: AgentVersion, unread: number): StepInput {
  const { task, signal } = parent.lease;
  const messages = task.transcript.flatMap((moment) => (moment.kind === "message" ? [moment.message] : []));
  return {
    taskId: task.origin.id,
    contextId: task.origin.contextId,
    keyId: task.origin.keyId,
    agent,
    turn: task.turn,
    step: task.steps + 1,
    transcript: task.transcript,
    messages: messages.slice(messages.length - unread),
    acceptedOutputModes: task.acceptedOutputModes,
    identity: task.identity,
    earlierTasks: () => throughOutage(() => earlierTasks(parts, task), signal),
    referencedTasks: () => throughOutage(() => referencedTasks(parts, task.origin.keyId, messages), signal),
    delegate: (delegation) => delegate(parts, parent, delegation),
  };
}
