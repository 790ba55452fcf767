/** OpenAI's Responses API. */
import { randomUUID } from "node:crypto";
import { argumentsOf, checkOpenAiTool, reasons, refuseIf, sign, textOf, tokensIn, unknownIn } from "./rules";

const parameters =
  "model input instructions stream store include reasoning max_output_tokens temperature top_p tools tool_choice text";

function checkItem(item, { model, input }) {
  const has = (type, wanted) => input.some((other) => other.type === type && wanted(other));
  refuseIf(
    item.type === "item_reference" || (item.type === "reasoning" && !item.encrypted_content),
    `Item with id '${item.id}' not found. Items are not persisted when \`store\` is set to false.`,
    404,
  );
  refuseIf(
    item.type === "reasoning" && item.encrypted_content !== sign(model, item.id),
    `The encrypted content for item ${item.id} could not be verified.`,
    400,
    { code: "invalid_encrypted_content" },
  );
  if (item.type !== "function_call") return;
  const thought = /rs_.*/.exec(item.id ?? "")?.[0];
  refuseIf(
    thought && !has("reasoning", ({ id }) => id === thought),
    `Item '${item.id}' of type 'function_call' was provided without its required 'reasoning' item: '${thought}'.`,
  );
  refuseIf(
    !has("function_call_output", ({ call_id }) => call_id === item.call_id),
    `No tool output found for function call ${item.call_id}.`,
  );
}

export const responses = {
  lastText: ({ input }) => textOf(input.at(-1).output ?? input.at(-1).content),
  check(body, { window = Infinity, takesFiles, isVerified }) {
    const { model, input, reasoning, include = [], tools = [] } = body;
    const unknown = unknownIn(body, parameters);
    const unsupported = (name) => `Unsupported parameter: '${name}' is not supported with this model.`;
    refuseIf(unknown, `Unknown parameter: '${unknown}'.`);
    refuseIf(body.max_output_tokens < 16, "Invalid 'max_output_tokens': integer below minimum value.");
    refuseIf(reasons(model) && body.temperature !== undefined, unsupported("temperature"));
    refuseIf(!reasons(model) && reasoning?.effort, unsupported("reasoning.effort"));
    refuseIf(!reasons(model) && include.length > 0, "Encrypted content is not supported with this model.");
    refuseIf(
      /^gpt-5\.\d/.test(model) && reasoning?.effort === "minimal",
      `Unsupported value: 'minimal' is not supported with the '${model}' model.`,
      400,
      { param: "reasoning.effort" },
    );
    refuseIf(
      reasoning?.summary && !isVerified,
      "Your organization must be verified to generate reasoning summaries.",
      400,
      { param: "reasoning.summary" },
    );
    for (const item of input) checkItem(item, body);
    tools.forEach(checkOpenAiTool);
    refuseIf(
      !takesFiles && /"input_(image|file)"/.test(JSON.stringify(input)),
      "The image data you provided does not represent a valid image.",
    );
    refuseIf(tokensIn(input) > window, "Your input exceeds the context window of this model.", 400, {
      code: "context_length_exceeded",
    });
  },
  error: (message, _status, fields) => ({ error: { message, type: "invalid_request_error", ...fields } }),

  writer(send, { model, include, reasoning }) {
    let [index, thought, isSpeaking] = [0, "", false];
    const emit = (type, fields) => send({ type: `response.${type}`, output_index: index, ...fields });
    const message = { type: "message", id: `msg_${randomUUID()}` };
    function close(item) {
      emit("output_item.done", { item });
      index++;
    }
    function endText() {
      if (isSpeaking) close(message);
      isSpeaking = false;
    }
    emit("created", { response: { id: "resp_1", created_at: 1, model } });
    return {
      think(delta) {
        const item = { type: "reasoning", id: (thought = `rs_${randomUUID()}`) };
        emit("output_item.added", { item });
        if (reasoning?.summary)
          emit("reasoning_summary_text.delta", { item_id: item.id, summary_index: 0, delta });
        close({ ...item, encrypted_content: include ? sign(model, item.id) : null });
      },
      say(delta) {
        if (!isSpeaking) emit("output_item.added", { item: message });
        isSpeaking = true;
        emit("output_text.delta", { item_id: message.id, delta });
      },
      call(call, count) {
        endText();
        const ids = { id: `fc_${count}${thought}`, call_id: call.id ?? `call_${count}` };
        const item = { type: "function_call", ...ids, name: call.name, arguments: "" };
        emit("output_item.added", { item });
        close({ ...item, arguments: argumentsOf(call), status: "completed" });
      },
      overload() {
        const error = {
          type: "service_unavailable_error",
          code: "server_is_overloaded",
          message: "Overloaded",
        };
        send({ type: "error", sequence_number: 1, error });
      },
      finish(finishReason, usage) {
        endText();
        const isWhole = finishReason === "stop" || finishReason === "tool_calls";
        const reason = finishReason === "length" ? "max_output_tokens" : finishReason;
        const counts = usage && {
          input_tokens: usage.input,
          output_tokens: usage.output,
          input_tokens_details: { cached_tokens: usage.cached },
          output_tokens_details: { reasoning_tokens: usage.reasoning },
        };
        emit(isWhole ? "completed" : "incomplete", {
          response: { incomplete_details: isWhole ? null : { reason }, usage: counts },
        });
      },
    };
  },
};
