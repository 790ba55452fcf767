import { hash } from "node:crypto";
import { stringify } from "safe-stable-stringify";
import type { AgentVersion } from "../../agents/versions";
import { throughOutage } from "../../core/outage";
import { allButRaw, storedSize } from "../../files/refs";
import type { Delegation, StepInput } from "../runtime";
import { delegate } from "./delegate";
import { earlierTasks, referencedTasks } from "./memory";
import type { Turn } from "./turn";

/** What a runtime is given, with the files of its task. `release` says that they no longer count as in flight. */
export async function stepInput(
  turn: Turn,
  agent: AgentVersion,
): Promise<{ input: StepInput; release(): void }> {
  const { deps, writer, draining } = turn;
  const { task, signal } = writer;
  const orDraining = () => AbortSignal.any([signal, draining]);
  const load = () =>
    deps.files.load("turn", task.origin, task.transcript, { strict: true, signal: orDraining() });
  const { value: transcript, release = () => {} } =
    storedSize(task.transcript) > 0 ? await throughOutage(load, signal) : { value: task.transcript };
  const messages = transcript.flatMap((entry) => (entry.kind === "message" ? [entry.message] : []));

  // A model is told only the names of the files that another task made.
  const only = agent.spec.runtime.kind === "model" ? allButRaw : undefined;
  const withContent = <Results>(results: Results) =>
    throughOutage(() => deps.files.withContent(agent.workspaceId, results, { only, signal }), signal);

  const digests: string[] = [];

  /** The same for the same delegation when the step is run again, and another each time that one run repeats it. */
  function callIdOf(delegation: Delegation): string {
    const digest = hash("sha256", stringify(delegation), "base64url").slice(0, 22);
    digests.push(digest);
    return [task.turn, task.steps + 1, digest, digests.filter((each) => each === digest).length].join(":");
  }

  const input: StepInput = {
    taskId: task.origin.id,
    contextId: task.origin.contextId,
    keyId: task.origin.keyId,
    agent,
    turn: task.turn,
    step: task.steps + 1,
    transcript,
    messages: messages.slice(messages.length - task.newMessages),
    acceptedOutputModes: task.acceptedOutputModes,
    identity: task.identity,
    earlierTasks: () => throughOutage(() => earlierTasks(deps, task), signal),
    referencedTasks: () =>
      throughOutage(() => referencedTasks(deps, task.origin.keyId, messages), signal).then(withContent),
    delegate(delegation, callId) {
      // The child may need the very room that this step's files take.
      release();
      const isNamed = typeof callId === "string";
      return delegate(
        turn,
        delegation,
        isNamed ? callId : callIdOf(delegation),
        isNamed ? orDraining() : signal,
      ).then(withContent);
    },
  };
  return { input, release };
}
