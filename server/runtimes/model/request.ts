/** What one model call is to be sent, and what gives way when that is more than the model takes. */
import type { JSONSchema7, LanguageModelV3Message } from "@ai-sdk/provider";
import type { ModelSettings } from "@/lib/contracts/providers";
import type { TaskResult } from "../../tasks/runtime";
import type { CallOptions } from "./apis/api";
import { callsIn, type Conversation } from "./conversation";
import { describeTask } from "./describe-task";
import { countFiles, estimateInput, inTurns, messagesOf, resultText, text, type View } from "./prompt";
import { schemaInstruction } from "./structured-output";
import type { Tool } from "./tool";

/** What a framework may ask of one call, and an owner cannot set. */
export interface Choices {
  toolChoice?: CallOptions["toolChoice"];
  stop: string[];
  /** With a schema or without. */
  wantsJson: boolean;
}

export interface Sources {
  spec: ModelSettings & { choices?: Choices };
  maxOutputTokens: number;
  tools: Tool[];
  /** The context's earlier tasks, oldest first. */
  memory: Conversation[];
  referencedTasks: TaskResult[];
  conversation: Conversation;
}

type Model = Pick<View, "api" | "source" | "quirks">;

const anyFile = ["*/*"];
/** More models take pictures than documents, and more take documents than sound. */
const fewerFiles = [anyFile, ["image/*", "application/pdf"], ["image/*"]];

const leastResultChars = 500;
const leastOutputTokens = 256;

export class ModelRequest {
  private memory: Conversation[];
  private maxOutputTokens: number;
  private resultChars = Infinity;
  private callersFiles = anyFile;
  /** Those of tools and of the memory: the first of these steps is shown. */
  private othersFiles = fewerFiles;

  constructor(
    private readonly sources: Sources,
    private readonly model: () => Model,
  ) {
    this.memory = sources.memory;
    this.maxOutputTokens = sources.maxOutputTokens;
  }

  get options(): CallOptions {
    const { spec, tools } = this.sources;
    const { choices } = spec;
    const { quirks } = this.model();
    const schema = spec.outputSchema as JSONSchema7 | undefined;
    return {
      prompt: inTurns([
        ...this.system,
        ...this.memory.flatMap((task) => this.recalled(task)),
        ...this.current,
      ]),
      tools: tools.map(({ name, description, inputSchema }) => ({
        type: "function",
        name,
        description: quirks.has("short-descriptions") ? description.slice(0, 1024) : description,
        inputSchema,
      })),
      toolChoice: choices?.toolChoice,
      stopSequences: choices?.stop.length && !quirks.has("no-stop") ? choices.stop : undefined,
      maxOutputTokens: this.maxOutputTokens,
      temperature: quirks.has("no-temperature") ? undefined : spec.temperature,
      // Many servers cannot call a tool while they are held to a format.
      responseFormat:
        (schema || choices?.wantsJson) && tools.length === 0 && !quirks.has("no-format")
          ? { type: "json", schema }
          : undefined,
    };
  }

  get inputTokens(): number {
    const { prompt, tools, responseFormat } = this.options;
    return estimateInput(prompt, tools, responseFormat);
  }

  /** Of the instructions and the tools, which no caller can shorten. */
  get ownersTokens(): number {
    return estimateInput(this.system, this.options.tools);
  }

  /** Fits a window by estimate, with room for the answer. Returns whether anything gave way. */
  fit(contextTokens: number): boolean {
    const roomBeside = (share: number) =>
      contextTokens - Math.min(this.maxOutputTokens, contextTokens * share);
    const before = this.inputTokens;
    let excess = before - roomBeside(1 / 2);
    this.memory = this.memory.filter((task) => {
      if (excess <= 0) return true;
      excess -= estimateInput(this.recalled(task));
      return false;
    });
    while (this.inputTokens > roomBeside(1 / 8) && this.shortenResults());

    const after = this.inputTokens;
    // Some servers refuse a request whose longest answer would not fit.
    const hasLowered = after < contextTokens && this.lowerOutput(contextTokens - after);
    return after < before || hasLowered;
  }

  /** After a refusal that an estimate did not foresee. False when only the caller's own content is left. */
  shrink(): boolean {
    if (this.memory.length === 0) return this.shortenResults() || this.dropOthersFiles();
    this.memory = this.memory.slice(Math.ceil(this.memory.length / 4));
    return true;
  }

  lowerOutput(tokens = this.maxOutputTokens / 2): boolean {
    const lower = Math.max(leastOutputTokens, Math.floor(tokens));
    if (lower >= this.maxOutputTokens) return false;
    this.maxOutputTokens = lower;
    return true;
  }

  /** Puts words in the place of the next kind of file, and returns whether there was one. */
  dropOthersFiles(): boolean {
    const count = this.fileCount;
    while (this.othersFiles.length > 0 && this.fileCount === count)
      this.othersFiles = this.othersFiles.slice(1);
    return this.fileCount < count;
  }

  dropCallersFiles(): boolean {
    const count = this.fileCount;
    this.callersFiles = [];
    return this.fileCount < count;
  }

  private get fileCount(): number {
    return countFiles(this.options.prompt);
  }

  /** Cuts the longest tool results by a third. */
  private shortenResults(): boolean {
    const lengths = this.sources.conversation.utterances
      .flatMap((utterance) => (utterance.role === "agent" ? callsIn(utterance.pieces) : []))
      .map((call) => resultText(call).length);
    const longest = Math.min(this.resultChars, Math.max(0, ...lengths));
    if (longest <= leastResultChars) return false;
    this.resultChars = Math.floor((longest * 2) / 3);
    return true;
  }

  private view(callerFiles?: string[]): View {
    const {
      resultChars,
      othersFiles: [toolFiles = []],
    } = this;
    return { ...this.model(), callerFiles: callerFiles ?? toolFiles, toolFiles, resultChars };
  }

  private get system(): LanguageModelV3Message[] {
    const { instructions, outputSchema } = this.sources.spec;
    const parts = [instructions, outputSchema ? schemaInstruction(outputSchema) : ""];
    const content = parts.filter((each) => each.trim()).join("\n\n");
    return content ? [{ role: "system", content }] : [];
  }

  private recalled(task: Conversation): LanguageModelV3Message[] {
    return messagesOf(task, this.view());
  }

  private get current(): LanguageModelV3Message[] {
    const { referencedTasks, conversation } = this.sources;
    const references = referencedTasks.map((task): LanguageModelV3Message => {
      const content = [text(`An earlier task that I refer to:\n${JSON.stringify(describeTask(task))}`)];
      return { role: "user", content };
    });
    return [...references, ...messagesOf(conversation, this.view(this.callersFiles))];
  }
}
