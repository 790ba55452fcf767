/** Anthropic's Messages API. */
import { argumentsOf, refuseIf, schemasIn, sign, textOf, tokensIn, unknownIn } from "./rules";

const parameters =
  "model messages system stream max_tokens temperature top_p top_k tools tool_choice thinking output_config cache_control";

const ofType = (message, wanted) => (message?.content ?? []).filter(({ type }) => type === wanted);

function checkThinking({ model, messages, thinking, max_tokens, temperature }) {
  const isOld = /-4-[015]/.test(model);
  refuseIf(isOld && thinking?.type === "adaptive", "adaptive thinking is not supported on this model");
  for (const block of messages.flatMap((message) => ofType(message, "thinking")))
    refuseIf(block.signature !== sign(model, block.thinking), "Invalid `signature` in `thinking` block");
  if (thinking?.type !== "enabled") return;
  refuseIf(!isOld, '"thinking.type.enabled" is not supported for this model.');
  refuseIf(
    thinking.budget_tokens < 1024,
    "thinking.budget_tokens: Input should be greater than or equal to 1024",
  );
  refuseIf(
    thinking.budget_tokens >= max_tokens,
    "`max_tokens` must be greater than `thinking.budget_tokens`.",
  );
  refuseIf((temperature ?? 1) !== 1, "`temperature` may only be set to 1 when thinking is enabled.");
  const last = messages.at(-2);
  refuseIf(
    ofType(last, "tool_use").length > 0 && last.content[0].type !== "thinking",
    "Expected `thinking` or `redacted_thinking`, but found `tool_use`.",
  );
}

function checkTool({ name, input_schema: schema }) {
  refuseIf(!/^[\w-]{1,128}$/.test(name), "tools.0.custom.name: String should match pattern");
  refuseIf(schema.type !== "object", "tools.0.custom.input_schema.type: Input should be 'object'");
  refuseIf(
    schema.oneOf || schema.allOf || schema.anyOf,
    "input_schema does not support oneOf, allOf, or anyOf at the top level",
  );
  for (const key of Object.keys(schema.properties ?? {}))
    refuseIf(!/^[\w.-]{1,64}$/.test(key), "Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'");
  for (const { items, required = [], exclusiveMinimum = 0 } of schemasIn(schema)) {
    refuseIf(
      Array.isArray(items) || !Array.isArray(required) || typeof exclusiveMinimum !== "number",
      "JSON schema is invalid. It must match JSON Schema draft 2020-12",
    );
  }
}

export const anthropic = {
  lastText({ messages }) {
    const last = messages.at(-1).content.at(-1);
    return last.text ?? textOf(last.content);
  },
  check(body, { window = Infinity, takesFiles }) {
    const { messages, system = [], tools = [] } = body;
    const unknown = unknownIn(body, parameters);
    refuseIf(unknown, `${unknown}: Extra inputs are not permitted`);
    refuseIf(messages.at(-1).role !== "user", "The conversation must end with a user message.");
    const blocks = [...system, ...messages.flatMap(({ content }) => content)].flatMap((block) =>
      Array.isArray(block.content) ? [block, ...block.content] : block,
    );
    for (const { type, text, id, source } of blocks) {
      refuseIf(type === "text" && !text.trim(), "text content blocks must contain non-whitespace text");
      refuseIf(
        type === "tool_use" && !/^[\w-]+$/.test(id),
        "messages.1.content.0.tool_use.id: String should match pattern",
      );
      refuseIf(source && !takesFiles, "Could not process image");
      refuseIf(
        type === "image" && !/^image\/(jpeg|png|gif|webp)$/.test(source.media_type),
        "media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'",
      );
    }
    messages.forEach((message, index) => {
      refuseIf(message.content.length === 0, "all messages must have non-empty content");
      const answered = ofType(messages[index + 1], "tool_result").map(({ tool_use_id }) => tool_use_id);
      refuseIf(
        ofType(message, "tool_use").some(({ id }) => !answered.includes(id)),
        "`tool_use` ids were found without `tool_result` blocks immediately after",
      );
    });
    refuseIf(
      [...blocks, ...tools].filter(({ cache_control }) => cache_control).length > 4,
      "A maximum of 4 blocks with cache_control may be provided.",
    );
    checkThinking(body);
    tools.forEach(checkTool);
    refuseIf(
      tokensIn(messages) > window,
      `prompt is too long: ${tokensIn(messages)} tokens > ${window} maximum`,
    );
  },
  error: (message) => ({ type: "error", error: { type: "invalid_request_error", message } }),

  writer(send, { model }, _options, { usage }) {
    let [index, isSpeaking] = [-1, false];
    const delta = (delta) => send({ type: "content_block_delta", index, delta });
    const close = () => index >= 0 && send({ type: "content_block_stop", index });
    function open(content_block) {
      close();
      isSpeaking = content_block.type === "text";
      send({ type: "content_block_start", index: ++index, content_block });
    }
    // Its count of the input leaves out what the cache held or took.
    const { input = 10, cached = 0, written = 0 } = usage ?? {};
    const counts = {
      input_tokens: input - cached - written,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: written,
    };
    send({ type: "message_start", message: { id: "msg_1", model, role: "assistant", usage: counts } });
    return {
      think(thinking) {
        open({ type: "thinking", thinking: "" });
        delta({ type: "thinking_delta", thinking });
        delta({ type: "signature_delta", signature: sign(model, thinking) });
      },
      say(text) {
        if (!isSpeaking) open({ type: "text", text: "" });
        delta({ type: "text_delta", text });
      },
      call(call, count) {
        open({ type: "tool_use", id: call.id ?? `toolu_${count}`, name: call.name, input: {} });
        delta({ type: "input_json_delta", partial_json: argumentsOf(call) });
      },
      overload: () => send({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }),
      finish(reason, usage) {
        close();
        const names = {
          stop: "end_turn",
          tool_calls: "tool_use",
          length: "max_tokens",
          content_filter: "refusal",
        };
        const ending = { stop_reason: names[reason] ?? reason };
        send({ type: "message_delta", delta: ending, usage: { output_tokens: usage?.output ?? 0 } });
        send({ type: "message_stop" });
      },
    };
  },
};
