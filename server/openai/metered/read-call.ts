/** Reads a request as a call of a model, whichever API that model's provider speaks. */
import { z } from "zod";
import { textOf, type JsonObject } from "@/lib/content";
import { reasoningEfforts } from "@/lib/contracts/agent-spec";
import { tryParseJson } from "@/lib/json";
import { invalid, parse } from "../../core/errors";
import { isFile } from "../../runtimes/files";
import type { MeteredRequest } from "../../runtimes/model/metered-call";
import type { Choices } from "../../runtimes/model/request";
import { portableInput } from "../../runtimes/model/tool-schema";
import type { TranscriptEntry } from "../../tasks/runtime";
import { unsupported } from "../errors";
import { chatRequest, isSystem, jsonSchema, type ChatMessage } from "../request";

const tool = z.object({
  type: z.literal("function"),
  function: z.object({
    name: z.string().regex(/^[\w-]{1,64}$/),
    description: z.string().nullish(),
    parameters: jsonSchema.nullish(),
  }),
});

const tokens = z.int().min(1).nullish();

const modelRequest = chatRequest.extend({
  model: z.string().trim().nullish(),
  temperature: z.number().min(0).max(2).nullish(),
  reasoning_effort: z.enum(reasoningEfforts).nullish(),
  max_tokens: tokens,
  max_completion_tokens: tokens,
  tools: z.array(tool).max(128).nullish(),
  tool_choice: z
    .union([z.enum(["auto", "none", "required"]), z.object({ function: z.object({ name: z.string() }) })])
    .nullish(),
  parallel_tool_calls: z.boolean().nullish(),
});

type ModelRequest = z.output<typeof modelRequest>;

export interface ModelChat {
  request: MeteredRequest & { choices: Choices };
  /** Gives a tool call's arguments the names that the framework knows them by. */
  restore(tool: string, input: JsonObject): JsonObject;
  oneCallAtATime: boolean;
  stream: boolean;
  withUsage: boolean;
}

function entriesOf(message: ChatMessage, index: number): TranscriptEntry[] {
  const { role, content: parts, tool_calls: calls, tool_call_id: callId } = message;
  const id = String(index);
  if (role === "tool" || role === "function") {
    if (!callId) throw invalid(`messages[${index}].tool_call_id`, "Required");
    return [
      {
        kind: "tool-result",
        callId,
        tool: "",
        output: textOf(parts),
        isError: false,
        files: parts.filter(isFile),
      },
    ];
  }
  if (role !== "assistant")
    return [{ kind: "message", message: { messageId: id, role: "ROLE_USER", parts } }];
  return [
    { kind: "artifact", artifact: { artifactId: id, parts } },
    ...(calls ?? []).map(({ id: callId, function: { name, arguments: given } }): TranscriptEntry => ({
      kind: "tool-call",
      callId,
      tool: name,
      input: tryParseJson(given) ?? given,
    })),
  ];
}

function toolChoiceOf({ tools, tool_choice: choice }: ModelRequest): Choices["toolChoice"] {
  if (!choice || choice === "auto" || (choice === "none" && !tools?.length)) return undefined;
  const name = typeof choice === "string" ? undefined : choice.function.name;
  if (!tools?.some((each) => each.function.name === (name ?? each.function.name)))
    throw invalid("tool_choice", "Must be about a tool that is in tools");
  return name === undefined ? { type: choice as "none" | "required" } : { type: "tool", toolName: name };
}

export function readCall(body: JsonObject): ModelChat {
  if (body.functions) throw unsupported("functions", "Send them as tools.");
  const given = parse(modelRequest, body);
  const { messages, response_format: format } = given;
  // Most providers take no prompt of instructions alone, so then they are sent as the user's.
  const system = messages.every(isSystem) ? [] : messages.filter(isSystem);
  const outputSchema = format?.type === "json_schema" ? format.json_schema.schema : undefined;
  const tools = (given.tools ?? []).map(({ function: { name, description, parameters } }) => ({
    name,
    description: description ?? "",
    ...portableInput(parameters ?? { type: "object" }),
  }));

  return {
    request: {
      model: given.model || undefined,
      instructions: system.map(({ content }) => textOf(content)).join("\n\n"),
      transcript: messages.flatMap((each, index) => (system.includes(each) ? [] : entriesOf(each, index))),
      tools,
      temperature: given.temperature ?? undefined,
      reasoningEffort: given.reasoning_effort ?? undefined,
      maxOutputTokens: given.max_completion_tokens ?? given.max_tokens ?? undefined,
      outputSchema,
      choices: {
        toolChoice: toolChoiceOf(given),
        stop: given.stop.filter(Boolean),
        wantsJson: !!format && format.type !== "text",
      },
    },
    restore: (name, input) => tools.find((each) => each.name === name)?.restore(input) ?? input,
    oneCallAtATime: given.parallel_tool_calls === false,
    stream: !!given.stream,
    withUsage: !!given.stream_options?.include_usage,
  };
}
