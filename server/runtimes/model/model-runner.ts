import type { ModelRuntimeSpec } from "@/lib/contracts/agent-spec";
import type { Core } from "../../core/core";
import { LimitReached, type RuntimeEvent, type StepInput } from "../../tasks/runtime";
import { isFile } from "../files";
import type { Runner } from "../runner";
import { ModelCall } from "./call-model";
import { modelInputModes } from "./caller-files";
import { conclude, requireUsable } from "./conclude";
import { Conversation, memo } from "./conversation";
import { ContentRefused } from "./failure";
import { findProvider } from "./providers";
import { recall } from "./recall";
import type { Reply } from "./reply";
import type { Sources } from "./request";
import { nextOutcome, runCalls } from "./run-calls";
import { compileSchema } from "./structured-output";
import { openToolbox } from "./toolbox";

/** Makes the step's model call, and yields all that comes of it up to its usage. */
async function* askModel(
  core: Core,
  sources: Pick<Sources, "conversation" | "tools"> & { spec: ModelRuntimeSpec },
  input: StepInput,
  signal: AbortSignal,
): AsyncGenerator<RuntimeEvent, Reply> {
  const { spec, conversation } = sources;
  const { maxOutputTokens } = input.agent.spec;
  const [provider, earlierTasks, referencedTasks] = await Promise.all([
    findProvider(core, spec.providerId, input.agent, signal),
    input.earlierTasks(),
    input.referencedTasks(),
  ]);
  const memory = yield* recall(core, earlierTasks, input, signal);
  const call = new ModelCall(provider, { ...sources, maxOutputTokens, memory, referencedTasks });
  const reserved = { inputTokens: call.inputTokens, call: await provider.use(spec.model) };
  yield { type: "checkpoint" };
  yield { type: "reserve", ...reserved };
  const reply = yield* call.run(signal);

  for (const note of reply.notes) {
    if (note.kind === "tool-call") {
      // A call of a reply that did not finish may lack a part of its arguments.
      if (reply.ending !== "finished") continue;
      note.callId = conversation.unusedCallId(note.callId);
    }
    conversation.add(note);
    yield { type: "note", note };
  }
  if (reply.usage) yield { type: "usage", ...reply.usage };
  return reply;
}

/** One model call, with the tools that a pause left open before it and the tools that it asks for after it. */
async function* step(
  core: Core,
  spec: ModelRuntimeSpec,
  input: StepInput,
  signal: AbortSignal,
): AsyncGenerator<RuntimeEvent> {
  const conversation = new Conversation(input.transcript);
  const inputModes = input.agent.spec.inputModes ?? modelInputModes;
  const { workspaceId } = input.agent;
  yield* conversation.files.read(core, conversation.callerParts, inputModes, signal, workspaceId);
  const files = conversation.callerParts.filter(isFile).map((part) => conversation.files.fetched(part));
  const user = { workspaceId, delegate: input.delegate, isMidTurn: input.step > 1 };
  const { tools, close } = await openToolbox(core, spec, user, files, signal);
  try {
    yield* runCalls(conversation, tools);
    const pause = nextOutcome(conversation, tools);
    if (pause) return yield pause;

    const reply = yield* askModel(core, { spec, conversation, tools: [...tools.values()] }, input, signal);
    if (reply.ending === "filtered")
      return yield { type: "reject", reason: "The agent declined to answer. Reword the request." };
    requireUsable(reply, input.agent.spec.maxOutputTokens, !!spec.outputSchema);
    if (!reply.hasCalls) return yield* conclude(reply, spec.outputSchema, input);

    const outcome = nextOutcome(conversation, tools);
    if (outcome) return yield outcome;
    // No model call would be left to read the results, so the tools are not run.
    if (input.step >= spec.maxSteps) {
      throw new LimitReached(`The agent reached its limit of ${spec.maxSteps} steps in a turn (maxSteps).`);
    }
    yield { type: "continue" };
    yield* runCalls(conversation, tools);
  } catch (error) {
    if (!(error instanceof ContentRefused)) throw error;
    if (error.detail) yield memo("refusal", error.detail);
    // Or the step would be charged an estimate, for a request that the provider did not take.
    yield { type: "usage", inputTokens: 0, outputTokens: 0 };
    yield { type: "reject", reason: error.message };
  } finally {
    close();
  }
}

export const modelRunner = (core: Core, spec: ModelRuntimeSpec): Runner => ({
  defaults: {
    inputModes: modelInputModes,
    outputModes: spec.outputSchema ? ["application/json"] : ["text/plain", "text/markdown"],
    skills: [],
  },
  check: async () => void (spec.outputSchema && (await compileSchema(spec.outputSchema))),
  step: (input, signal) => step(core, spec, input, signal),
});
