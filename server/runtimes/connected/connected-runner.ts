import type { ConnectedRuntimeSpec } from "@/lib/contracts/agent-spec";
import { notifyConnectors } from "../../agents/connectors";
import type { RuntimeEvent } from "../../tasks/runtime";
import { whyNotTaken } from "../files";
import { startOf } from "../module/protocol";
import { serveRun } from "../module/serve-run";
import type { RemoteDeps } from "../remote/remote-runner";
import { findRemoteTask } from "../remote/remote-task";
import { anyMode, type Runner } from "../runner";
import type { Connectors } from "./connectors";
import { withOwnCalls } from "./own-calls";
import { localServer } from "./protocol";

/**
 * Keeps a run to one step from its first message to its last, so that a worker which takes it over finds it where
 * the log says. The notes that follow a `continue` go ahead of it, and money that is held is not held again.
 */
async function* asOneStep(
  events: AsyncIterable<RuntimeEvent>,
  isHeld: boolean,
): AsyncGenerator<RuntimeEvent> {
  let continues = false;
  for await (const event of events) {
    if (continues && event.type !== "note")
      throw new Error(`The runtime sent "${event.type}" after its outcome.`);
    if (event.type === "continue") continues = true;
    else if (event.type === "reserve" && isHeld) isHeld = false;
    else yield continues && event.type === "note" ? { ...event, durable: true } : event;
  }
  if (continues) yield { type: "continue" };
}

/** The server's side of a module's run, whose author's side is in a connector. */
export function connectedRunner(
  deps: RemoteDeps,
  spec: ConnectedRuntimeSpec,
  connectors: Connectors,
  agentId?: string,
): Runner {
  return {
    defaults: (agentId && connectors.profileOf(agentId)) || {
      inputModes: anyMode,
      outputModes: anyMode,
      skills: [],
    },

    async *step(input, signal) {
      const relay = connectors.relays.get(input.taskId);
      if (!relay)
        throw new Error("The turn began in a connector, and the agent is no longer a connected one.");
      const inputModes = input.agent.spec.inputModes ?? relay.code.profile.inputModes;
      // A message may have been admitted before any connector had said what it takes.
      const parts = input.messages.flatMap((message) => message.parts);
      const reason = parts.map((part) => whyNotTaken(part, inputModes)).find(Boolean);
      if (reason) return yield { type: "reject", reason };

      const isHeld = !!relay.task().account.stepHold;
      const run = withOwnCalls(deps, input, relay.open(startOf(input, spec.options)), signal);
      const allowed = { inputModes, delegateAgentIds: spec.delegateAgentIds };
      yield* asOneStep(serveRun(deps, input, allowed, run, signal), isHeld);
    },

    async abandon({ agentId }, transcript) {
      const found = findRemoteTask(transcript, localServer);
      if (!found?.taskId || found.phase === "ended") return;
      const remoteTask = { version: found.version, taskId: found.taskId };
      // The embedded store has one process, and no NOTIFY.
      if (deps.config.DATABASE_URL)
        await notifyConnectors(deps.db, { type: "abandoned", agentId, remoteTask });
      else connectors.emit("abandoned", agentId, remoteTask);
    },
  };
}
