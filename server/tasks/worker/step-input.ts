import { hash } from "node:crypto";
import { stringify } from "safe-stable-stringify";
import type { AgentVersion } from "../../agents/versions";
import { throughOutage } from "../../core/outage";
import type { Delegation, StepInput } from "../runtime";
import { delegate } from "./delegate";
import { earlierTasks, referencedTasks } from "./memory";
import type { Turn } from "./turn";

export function stepInput(turn: Turn, agent: AgentVersion): StepInput {
  const { deps, writer, draining } = turn;
  const { task, signal } = writer;
  const messages = task.transcript.flatMap((entry) => (entry.kind === "message" ? [entry.message] : []));
  const digests: string[] = [];

  /** The same for the same delegation when the step is run again, and another each time that one run repeats it. */
  function callIdOf(delegation: Delegation): string {
    const digest = hash("sha256", stringify(delegation), "base64url").slice(0, 22);
    digests.push(digest);
    return [task.turn, task.steps + 1, digest, digests.filter((each) => each === digest).length].join(":");
  }

  return {
    taskId: task.origin.id,
    contextId: task.origin.contextId,
    keyId: task.origin.keyId,
    agent,
    turn: task.turn,
    step: task.steps + 1,
    transcript: task.transcript,
    messages: messages.slice(messages.length - task.newMessages),
    acceptedOutputModes: task.acceptedOutputModes,
    identity: task.identity,
    earlierTasks: () => throughOutage(() => earlierTasks(deps, task), signal),
    referencedTasks: () => throughOutage(() => referencedTasks(deps, task.origin.keyId, messages), signal),
    delegate: (delegation, callId) =>
      typeof callId === "string"
        ? delegate(turn, delegation, callId, AbortSignal.any([signal, draining]))
        : delegate(turn, delegation, callIdOf(delegation), signal),
  };
}
