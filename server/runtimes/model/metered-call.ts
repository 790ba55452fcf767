/** A model call that an agent's own code asks for: a module's, or a remote agent's. */
import { modelSettings, type ModelSettings } from "@/lib/contracts/providers";
import type { AgentVersion } from "../../agents/agent-version";
import type { TokenCounts } from "../../billing/account";
import { estimateTokens } from "../../billing/pricing";
import type { Core } from "../../core/core";
import { describeError, invalid } from "../../core/errors";
import type { CallEnd, Meter, Note, TranscriptEntry } from "../../tasks/runtime";
import { ModelCall } from "./call-model";
import { Conversation } from "./conversation";
import { ContentRefused } from "./failure";
import { findProvider } from "./providers";
import type { Reply } from "./reply";
import { refusal, type Tool } from "./tool";

export interface MeteredRequest extends Partial<
  Pick<ModelSettings, "model" | "instructions" | "temperature" | "reasoningEffort" | "outputSchema">
> {
  transcript: readonly TranscriptEntry[];
  /** The model's calls of them come back in the reply's notes. None is run. */
  tools?: Pick<Tool, "name" | "description" | "inputSchema">[];
  /** The agent's own is the most. */
  maxOutputTokens?: number;
  /** What to store of the call, in the commit that charges for it. */
  noteOf?(end: MeteredReply | { error: unknown }): Note;
}

export interface MeteredReply {
  reply: Reply;
  /** As reported, or else as estimated. */
  usage: TokenCounts;
}

/** Throws `invalid` for one that the agent's owner has not allowed. */
function allowedModel({ spec: { models = [] } }: AgentVersion, name?: string) {
  const found = name === undefined ? models[0] : models.find(({ model }) => model === name);
  if (found) return found;
  const names = models.map(({ model }) => model).join(", ");
  throw invalid(
    "model",
    names
      ? `The agent may not call ${name}. It may call: ${names}`
      : "The agent may call no model. Its owner can allow some (models)",
  );
}

const bytesOf = ({ text, notes }: Reply) =>
  Buffer.byteLength(text) + (notes.length > 0 ? Buffer.byteLength(JSON.stringify(notes)) : 0);

const isEmpty = ({ text, hasCalls, ending }: Reply) => ending === "finished" && !hasCalls && !text.trim();

/**
 * Holds the money, yields the text as it comes, and charges before it returns. A call that fails is free.
 * One that is aborted, or left before its end, is charged an estimate.
 */
export async function* meteredCall(
  core: Core,
  meter: Meter,
  agent: AgentVersion,
  { transcript, tools = [], maxOutputTokens: wanted = Infinity, noteOf, ...settings }: MeteredRequest,
  signal: AbortSignal,
): AsyncGenerator<string, MeteredReply> {
  const { providerId, model } = allowedModel(agent, settings.model);
  const maxOutputTokens = Math.min(wanted, agent.spec.maxOutputTokens);
  const provider = await findProvider(core, providerId, agent, signal);
  const call = new ModelCall(provider, {
    spec: { ...settings, ...modelSettings.parse({ model }), instructions: settings.instructions ?? "" },
    maxOutputTokens,
    tools: tools.map((tool) => ({ ...tool, plan: () => refusal("The agent runs its own tools.") })),
    conversation: new Conversation(transcript),
    memory: [],
    referencedTasks: [],
  });
  const { inputTokens } = call;
  const endCall = await meter.begin({ ...(await provider.use(model)), inputTokens, maxOutputTokens });

  const left = new AbortController();
  const events = call.run(AbortSignal.any([signal, left.signal]));
  const end: CallEnd = { outputBytes: 0 };
  const thoughts: Reply["notes"] = [];
  try {
    for (;;) {
      const { done, value } = await events.next();
      if (done) {
        const reply = { ...value, notes: [...thoughts, ...value.notes] };
        Object.assign(end, { usage: reply.usage, outputBytes: bytesOf(reply) });
        if (isEmpty(reply)) throw new Error("The model's answer is empty.");
        const usage = reply.usage ?? { inputTokens, outputTokens: estimateTokens(end.outputBytes) };
        end.note = noteOf?.({ reply, usage });
        return { reply, usage };
      }
      if (value.type === "note" && value.note.kind === "reasoning") thoughts.push(value.note);
      if (value.type === "usage") end.usage = value;
      if (value.type !== "text") continue;
      end.outputBytes += Buffer.byteLength(value.text);
      yield value.text;
    }
  } catch (error) {
    if (signal.aborted) throw error;
    end.error = (error instanceof ContentRefused && error.detail) || describeError(error);
    end.note = noteOf?.({ error });
    throw error;
  } finally {
    // A call that was left in the middle stops its request, and closes its span.
    left.abort();
    await events.throw(left.signal.reason).catch(() => {});
    await endCall(end);
  }
}
