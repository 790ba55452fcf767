import type { AgentVersion } from "../../agents/agent-version";
import { throughOutage } from "../../core/outage";
import { allButRaw, storedSize } from "../../files/refs";
import { createMeter } from "../meter";
import type { Meter, StepInput } from "../runtime";
import { delegate } from "./delegate";
import { earlierTasks, referencedTasks } from "./memory";
import type { Turn } from "./turn";

/** Its writes are the turn's own: in order with the output, and under the lease. */
const meterOfWorker = ({ deps, writer }: Turn, agent: AgentVersion): Meter =>
  createMeter(deps, agent, {
    origin: writer.task.origin,
    leased: true,
    write: (revise) => writer.write(revise),
    prepare(note) {
      writer.output.countNote(note);
      return writer.storeFiles(note);
    },
  });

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
  const messages = transcript.filter((entry) => entry.kind === "message").map(({ message }) => message);

  // A model is told only the names of the files that another task made.
  const only = agent.spec.runtime.kind === "model" ? allButRaw : undefined;
  const withContent = <Results>(results: Results) =>
    throughOutage(() => deps.files.withContent(agent.workspaceId, results, { only, signal }), signal);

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
    delegate(delegation, callId, options) {
      // The child may need the very room that this step's files take.
      release();
      return delegate(turn, delegation, callId, options?.staysPut ? signal : orDraining()).then(withContent);
    },
    meter: meterOfWorker(turn, agent),
    abort: (error) => writer.abort(error),
  };
  return { input, release };
}
