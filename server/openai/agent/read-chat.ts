/** Reads a request as a message to an agent, and the conversation before it. */
import { createHash, hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { textOf, type JsonObject, type Message, type Part } from "@/lib/content";
import { microUsd } from "@/lib/contracts/fields";
import type { Call } from "../../callers/call";
import type { Callers } from "../../callers/callers";
import { invalid, parse } from "../../core/errors";
import type { Conversation } from "../../tasks/history";
import { unsupported } from "../errors";
import { chatRequest, isSystem, type ChatMessage } from "../request";
import { fromMarkdown } from "./markdown";

const agentRequest = chatRequest.extend({
  berth: z.strictObject({ maxCostMicroUsd: microUsd.optional() }).nullish(),
});

type AgentRequest = z.output<typeof agentRequest>;

export interface Chat {
  message: Message;
  conversation: Conversation;
  /** The history's last reply, and the digest of the conversation that it replied to. */
  lastReply?: { parts: Part[]; digest: string };
  stream: boolean;
  withUsage: boolean;
}

/** Refuses what the client counts on, and would not get. All else only tunes a model, which is the owner's to do. */
function refuseUnhonoured({ runtimes }: Callers, { caller }: Call, body: JsonObject, request: AgentRequest) {
  // Editors and chat pages offer their tools with every message, and a reply that calls none is a valid one.
  for (const field of ["tool_choice", "function_call"]) {
    if (body[field] && body[field] !== "auto" && body[field] !== "none")
      throw unsupported(field, "An agent calls its own tools, never the caller's tools or functions.");
  }
  if (request.stop.length > 0)
    throw unsupported("stop", "An agent's answer is never cut at a stop sequence.");

  const format = request.response_format;
  if (!format || format.type === "text") return;
  const { spec } = caller.agent;
  if (runtimes.profile(spec).outputModes.some((mode) => mode !== "application/json"))
    throw unsupported(
      "response_format",
      "This agent does not always answer in JSON. Its owner decides that.",
    );
  const wanted = format.type === "json_schema" && format.json_schema.schema;
  if (wanted && !(spec.runtime.kind === "model" && isDeepStrictEqual(wanted, spec.runtime.outputSchema)))
    throw unsupported("response_format", "The agent's answer follows its own schema. Ask for json_object.");
}

type Said = Omit<Message, "messageId">;

/** The tool calls in a history are another model's, from before the chat was switched to this agent. */
function partsOf({ role, content, tool_calls: calls }: ChatMessage): Part[] {
  if (role === "user") return content;
  if (role !== "assistant") return [{ text: `[The tool returned: ${textOf(content)}]` }];
  return [
    ...content.filter(({ text }) => text?.trim() !== "").flatMap(fromMarkdown),
    ...(calls ?? []).map((call) => ({ text: `[Called ${call.function.name}(${call.function.arguments})]` })),
  ];
}

/** In turns. A reply with nothing in it is how chat pages keep a request that failed: it only parts two messages. */
function inTurns(messages: ChatMessage[]): Said[] {
  const turns: Said[] = [];
  for (const message of messages) {
    const role = message.role === "user" ? "ROLE_USER" : "ROLE_AGENT";
    if (turns.at(-1)?.role !== role) turns.push({ role, parts: [] });
    for (const part of partsOf(message)) turns.at(-1)?.parts.push(part);
  }
  return turns.filter(({ parts }) => parts.length > 0);
}

/** System messages are the caller's words, and open the conversation. They never join the owner's instructions. */
function conversationIn(messages: ChatMessage[]): Said[] {
  const said = inTurns(messages.filter((message) => !isSystem(message)));
  const system = textOf(messages.filter(isSystem).flatMap(({ content }) => content)).trim();
  // Models want the first word to be the caller's.
  const opening = system || (said[0]?.role === "ROLE_AGENT" && "[The conversation begins.]");
  if (!opening) return said;
  return [{ role: "ROLE_USER", parts: [{ text: opening }], metadata: { role: "system" } }, ...said];
}

/** All that tells one user of a key from another. */
const speakerOf = ({ caller, headers }: Call, { user, safety_identifier }: JsonObject) =>
  JSON.stringify([
    [caller.keyId, caller.identity, user, safety_identifier],
    ["x-openwebui-user-id", "x-openwebui-chat-id"].map((name) => headers.get(name)),
  ]);

/** Each message's id is a digest of who is speaking, and of all that was said up to it. */
function withIds(speaker: string, said: Said[]): Message[] {
  const soFar = createHash("sha256").update(speaker);
  return said.map((each) => ({
    messageId: soFar.update(JSON.stringify(each)).copy().digest("base64url"),
    ...each,
  }));
}

export function readChat(
  deps: Callers,
  call: Call,
  { text, body }: { text: string; body: JsonObject },
): Chat {
  const request = parse(agentRequest, body);
  refuseUnhonoured(deps, call, body, request);

  const speaker = speakerOf(call, body);
  const history = withIds(speaker, conversationIn(request.messages));
  const message = history.pop();
  if (message?.role !== "ROLE_USER")
    throw invalid("messages", "Must end with a message of the user's that has some content");
  const { BERTH_MAX_PARTS: maxParts } = deps.config;
  if (message.parts.length > maxParts)
    throw invalid(
      "messages",
      `The user's last message must have at most ${maxParts} parts (BERTH_MAX_PARTS)`,
    );

  const berth = { ...request.berth, ...(history.length > 0 && { history: true }) };
  const [asked, reply] = history.slice(-2);
  return {
    message: Object.keys(berth).length > 0 ? { ...message, metadata: { berth } } : message,
    conversation: {
      history,
      digest: message.messageId,
      contentHash: hash("sha256", speaker + text, "base64url"),
      isRetry: Number(call.headers.get("x-stainless-retry-count")) > 0,
    },
    lastReply:
      asked && reply?.role === "ROLE_AGENT" ? { parts: reply.parts, digest: asked.messageId } : undefined,
    stream: !!request.stream,
    withUsage: !!request.stream_options?.include_usage,
  };
}
