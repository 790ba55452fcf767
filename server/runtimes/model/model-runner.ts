import type { JSONSchema7, LanguageModelV3CallOptions, LanguageModelV3ToolCall } from "@ai-sdk/provider";
import type { Json } from "@/lib/content";
import type { ModelRuntimeSpec } from "@/lib/contracts/agent-spec";
import { tryParseJson } from "@/lib/json";
import type { Core } from "../../core/core";
import { throughOutage } from "../../core/outage";
import { LimitReached, type Note, type RuntimeEvent, type StepInput } from "../../tasks/runtime";
import { isFile } from "../files";
import type { Runner } from "../runner";
import { callModel, wholeReply } from "./call-model";
import { modelInputModes } from "./caller-files";
import { conclude } from "./conclude";
import { Conversation } from "./conversation";
import { buildPrompt, estimateInput } from "./prompt";
import { openProvider } from "./providers";
import { nextOutcome, runCalls } from "./run-calls";
import { compileSchema, schemaInstruction } from "./structured-output";
import type { Tool } from "./tool";
import { openToolbox } from "./toolbox";

async function findProvider(
  core: Core,
  { providerId }: ModelRuntimeSpec,
  { agent }: StepInput,
  signal: AbortSignal,
) {
  const row = await throughOutage(
    () => core.db.provider.findFirst({ where: { id: providerId, workspaceId: agent.workspaceId } }),
    signal,
  );
  if (!row) throw new Error("The agent's provider has been deleted.");
  return openProvider(core, row, {
    timeoutMs: Math.ceil(core.config.BERTH_MAX_RUN_SECONDS * 1000),
    // Each token comes wrapped in an event of a few hundred bytes.
    maxBytes: core.config.BERTH_MAX_OUTPUT_BYTES + agent.spec.maxOutputTokens * 1024,
  });
}

async function buildRequest(
  { instructions, temperature, outputSchema: schema }: ModelRuntimeSpec,
  input: StepInput,
  conversation: Conversation,
  tools: Tool[],
): Promise<LanguageModelV3CallOptions> {
  const [earlierTasks, referencedTasks] = await Promise.all([input.earlierTasks(), input.referencedTasks()]);
  return {
    prompt: buildPrompt({
      instructions: [instructions, schema ? schemaInstruction(schema) : ""],
      earlierTasks,
      referencedTasks,
      conversation,
    }),
    tools: tools.map(({ name, description, inputSchema }) => ({
      type: "function",
      name,
      description,
      inputSchema,
    })),
    maxOutputTokens: input.agent.spec.maxOutputTokens,
    temperature,
    // Many servers cannot call a tool while they are held to a format.
    responseFormat:
      schema && tools.length === 0 ? { type: "json", schema: schema as JSONSchema7 } : undefined,
    // Strict mode refuses a schema with an optional property, and the answer is validated here anyway.
    providerOptions: { openai: { strictJsonSchema: false }, openaiCompatible: { strictJsonSchema: false } },
  };
}

const noteOf = (call: LanguageModelV3ToolCall, conversation: Conversation): Note => ({
  kind: "tool-call",
  callId: conversation.unusedCallId(call.toolCallId),
  tool: call.toolName,
  // Arguments that are not JSON stay as their text, which every tool refuses.
  input: tryParseJson(call.input.trim() || "{}") ?? call.input,
  providerData: call.providerMetadata as Json | undefined,
});

/** One model call, with the tools that a pause left open before it and the tools that it asks for after it. */
async function* step(
  core: Core,
  spec: ModelRuntimeSpec,
  input: StepInput,
  signal: AbortSignal,
): AsyncGenerator<RuntimeEvent> {
  const conversation = new Conversation(input.transcript);
  const inputModes = input.agent.spec.inputModes ?? modelInputModes;
  yield* conversation.files.read(core, conversation.callerParts, inputModes, signal);
  const files = conversation.callerParts.filter(isFile).map((part) => conversation.files.fetched(part));
  const { tools, close } = await openToolbox(core, spec, input, files, signal);
  try {
    yield* runCalls(conversation, tools);
    const pause = nextOutcome(conversation, tools);
    if (pause) return yield pause;

    const [provider, request] = await Promise.all([
      findProvider(core, spec, input, signal),
      buildRequest(spec, input, conversation, [...tools.values()]),
    ]);
    yield { type: "reserve", inputTokens: estimateInput(request) };
    const call = callModel(provider, spec.model, { ...request, abortSignal: signal });
    const reply = spec.outputSchema ? await wholeReply(call) : yield* call;
    if (reply.usage) yield { type: "usage", ...reply.usage };
    if (reply.calls.length === 0) return yield* conclude(reply, spec.outputSchema, input);

    for (const toolCall of reply.calls) {
      const note = noteOf(toolCall, conversation);
      conversation.add(note);
      yield { type: "note", note };
    }
    const outcome = nextOutcome(conversation, tools);
    if (outcome) return yield outcome;
    // No model call would be left to read the results, so the tools are not run.
    if (input.step >= spec.maxSteps) {
      throw new LimitReached(`The agent reached its limit of ${spec.maxSteps} steps in a turn (maxSteps).`);
    }
    yield { type: "continue" };
    yield* runCalls(conversation, tools);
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
