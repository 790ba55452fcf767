import { v5 as uuidFrom } from "uuid";
import type { RuntimeEvent, StepInput } from "../../tasks/runtime";
import type { Client } from "./client";

/** In milliseconds. */
export const waits = {
  firstPoll: 100,
  slowestPoll: 2000,
  /** How long a remote agent may be away, as for a restart, before its task is given up. */
  patience: 60_000,
  /** For a request that the task can do without. */
  aside: 5000,
  /** How long a send outlives a cancel, to learn the id of the remote task that must be canceled too. */
  grace: 5000,
  /** How often a send that is still open is looked at. */
  tick: 1000,
  /** After this much silence, a stream's task is asked for, and a stream of one message is taken to be over. */
  silence: 10_000,
  /** After this much, a stream whose task cannot be found is given up. */
  longestSilence: 600_000,
};

/** What every part of one step works with. */
export interface Step {
  client: Client;
  /** The fingerprint of the agent's URL. */
  remote: string;
  /** No more than a connector has, since it runs these steps too. */
  input: Pick<StepInput, "taskId" | "transcript" | "messages" | "acceptedOutputModes" | "earlierTasks"> & {
    agent: { spec: { inputModes?: string[] } };
  };
  signal: AbortSignal;
  limits: typeof waits & { progressBytes: number };
}

export type Relayed<Result = void> = AsyncGenerator<RuntimeEvent, Result>;

/** The id of the message that passes on the first `count` of the caller's. It is the same after a crash. */
export const messageIdOf = ({ input }: Step, count: number) => uuidFrom(`message ${count}`, input.taskId);
