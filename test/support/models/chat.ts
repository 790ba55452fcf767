/** Chat Completions, with the rules of each service that speaks it. */
import { argumentsOf, checkOpenAiTool, reasons, refuseIf, textOf, tokensIn, unknownIn } from "./rules";

const parameters =
  "model messages stream stream_options max_tokens temperature top_p stop seed tools tool_choice response_format reasoning_effort";

const partsOf = (messages) => messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
const filesOf = (messages) => partsOf(messages).filter(({ type }) => type !== "text");
const callsOf = (messages) => messages.flatMap(({ tool_calls = [] }) => tool_calls);

function checkShared({ messages, tools = [] }) {
  let open = [];
  for (const { role, content, tool_calls, tool_call_id } of messages) {
    const isBlank = (text) => text?.trim() === "";
    const texts = Array.isArray(content) ? content.map(({ text }) => text) : [content];
    refuseIf(role !== "tool" && !tool_calls && texts.some(isBlank), "messages: text content is empty");
    refuseIf(
      role === "tool" ? !open.includes(tool_call_id) : open.length > 0,
      "An assistant message with 'tool_calls' must be followed by tool messages responding to each.",
    );
    open =
      role === "tool" ? open.filter((id) => id !== tool_call_id) : (tool_calls ?? []).map(({ id }) => id);
  }
  for (const call of callsOf(messages))
    refuseIf(!/^[\w-]+$/.test(call.function.name), "Invalid 'function.name': string does not match pattern.");
  for (const tool of tools) checkOpenAiTool(tool.function);
}

const pastWindow = (window, input, output) =>
  `This model's maximum context length is ${window} tokens. However, you requested ${input + output} tokens (${input} in the messages, ${output} in the completion). Please reduce the length of the messages or completion.`;

function checkWindow(body, window) {
  if (!window) return;
  const [input, output] = [
    tokensIn([body.messages, body.tools]),
    body.max_tokens ?? body.max_completion_tokens,
  ];
  refuseIf(input + output > window, pastWindow(window, input, output));
}

function openAi(body, { window, takesFiles }) {
  const { model, messages, tools, reasoning_effort: effort } = body;
  const unknown = unknownIn(body, `${parameters} max_completion_tokens store`);
  refuseIf(unknown, `Unrecognized request argument supplied: ${unknown}`);
  refuseIf(effort && !reasons(model), "Unrecognized request argument supplied: reasoning_effort");
  refuseIf(
    reasons(model) && body.max_tokens,
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
  );
  refuseIf(
    reasons(model) && (body.temperature ?? 1) !== 1,
    `Unsupported value: 'temperature' does not support ${body.temperature} with this model. Only the default (1) value is supported.`,
  );
  refuseIf(
    /^gpt-(5\.[6-9]|[6-9])/.test(model) && tools && effort !== "none",
    `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
  );
  for (const { id } of callsOf(messages))
    refuseIf(id.length > 40, "Invalid 'messages[1].tool_calls[0].id': string too long.");
  refuseIf(
    !takesFiles && filesOf(messages).length > 0,
    "Invalid content type. image_url is only supported by certain models.",
  );
  refuseIf(
    !model.includes("audio") && filesOf(messages).some(({ type }) => type === "input_audio"),
    "Invalid 'messages[1]'. Content blocks are expected to be either text or image_url type.",
  );
  checkWindow(body, window);
}

/** As the chat templates of Mistral and Gemma do, which pass over tool calls and their results. */
function checkAlternation(messages) {
  const turns = messages.filter(
    ({ role, tool_calls }) => role === "user" || (role === "assistant" && !tool_calls),
  );
  refuseIf(
    turns.some(({ role }, index) => (role === "user") !== (index % 2 === 0)),
    "After the optional system message, conversation roles must alternate user/assistant/user/assistant/...",
  );
}

const services = {
  openai: openAi,
  azure: openAi,
  compatible(body, { window }) {
    const unknown = unknownIn(body, parameters);
    refuseIf(unknown, `Unrecognized request argument supplied: ${unknown}`);
    checkWindow(body, window);
  },
  deepseek(body, { window }) {
    const [file] = filesOf(body.messages);
    refuseIf(
      file,
      `Failed to deserialize the JSON body: unknown variant \`${file?.type}\`, expected \`text\``,
    );
    refuseIf(body.response_format?.type === "json_schema", "This response_format type is unavailable now");
    refuseIf(
      body.messages.some((message) => message.tool_calls && message.reasoning_content === undefined),
      "The `reasoning_content` in the thinking mode must be passed back to the API.",
    );
    checkWindow(body, window);
  },
  "llama.cpp"({ messages }, { window = Infinity }) {
    const types = filesOf(messages).map(({ type }) => type);
    refuseIf(types.includes("file"), "unsupported content[].type");
    refuseIf(
      types.length > 0,
      "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj",
      500,
    );
    refuseIf(
      tokensIn(messages) > window,
      `request (${tokensIn(messages)} tokens) exceeds the available context size (${window} tokens), try increasing it`,
    );
  },
  vllm(body, { window }) {
    refuseIf(filesOf(body.messages).length > 0, `${body.model} is not a multimodal model`);
    checkAlternation(body.messages);
    checkWindow(body, window);
  },
  /** It cuts a long prompt without a word. */
  ollama({ model, messages, tools, reasoning_effort }) {
    const types = filesOf(messages).map(({ type }) => type);
    refuseIf(types.includes("file"), "invalid message format");
    refuseIf(types.length > 0, "this model is missing data required for image input", 500);
    refuseIf(
      tools && model.startsWith("gemma"),
      `registry.ollama.ai/library/${model} does not support tools`,
    );
    refuseIf(reasoning_effort && model.startsWith("gemma"), `"${model}" does not support thinking`);
  },
  mistral(body, { window }) {
    const { messages } = body;
    const extra = (...loc) =>
      JSON.stringify([{ type: "extra_forbidden", loc, msg: "Extra inputs are not permitted" }]);
    const unknown = unknownIn(body, parameters.replace(" stream_options", ""));
    refuseIf(unknown, extra("body", unknown), 422);
    messages.forEach((message, index) => {
      const field = unknownIn(message, "role content tool_calls tool_call_id");
      refuseIf(field, extra("body", "messages", index, message.role, field), 422);
      refuseIf(
        message.role === "user" && messages[index - 1]?.role === "tool",
        "Unexpected role 'user' after role 'tool'",
      );
    });
    refuseIf(messages.at(-1).role === "assistant", "Expected last role User or Tool but got assistant");
    for (const { id } of callsOf(messages))
      refuseIf(
        !/^[a-z\d]{9}$/i.test(id),
        `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`,
      );
    checkWindow(body, window);
  },
};

export const chat = {
  lastText: ({ messages }) => textOf(messages.at(-1).content),
  check(body, options) {
    checkShared(body);
    services[options.service](body, options);
  },
  error: (message, _status, fields) => ({ error: { message, ...fields } }),

  writer(send, body, { service }) {
    const delta = (delta, finish_reason = null) => send({ choices: [{ index: 0, delta, finish_reason }] });
    if (service === "azure") send({ choices: [], prompt_filter_results: [] });
    delta({ role: "assistant" });
    return {
      think(text) {
        if (service === "openai" || service === "azure") return;
        delta({ [service === "ollama" || service === "vllm" ? "reasoning" : "reasoning_content"]: text });
      },
      say: (content) => delta({ content }),
      call(call, index) {
        const called = { name: call.name, arguments: argumentsOf(call) };
        delta({
          tool_calls: [{ index, id: call.id ?? `call_${index}`, type: "function", function: called }],
        });
      },
      overload: () => send({ error: { message: "The server is overloaded.", type: "server_error" } }),
      finish(reason, usage) {
        delta({}, reason);
        if (usage && body.stream_options?.include_usage) {
          const counts = {
            prompt_tokens: usage.input,
            completion_tokens: usage.output,
            prompt_tokens_details: { cached_tokens: usage.cached },
            completion_tokens_details: { reasoning_tokens: usage.reasoning },
          };
          send({ choices: [], usage: counts });
        }
        send("[DONE]");
      },
    };
  },
};
