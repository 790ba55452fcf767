/** The Gemini API. The model's name is in the path, and the server puts it in the body. */
import { refuseIf, schemasIn, sign, textOf, tokensIn, unknownIn } from "./rules";

const keywords =
  "type format title description nullable enum items properties required anyOf default minimum maximum minLength maxLength minItems maxItems pattern";

function checkTool({ name, parameters }) {
  refuseIf(
    !/^[a-z_][\w.:-]{0,63}$/i.test(name),
    "Invalid function name. Must start with a letter or an underscore.",
  );
  for (const schema of schemasIn(parameters)) {
    const { type, anyOf, items, format, properties = {}, required = [] } = schema;
    const unknown = unknownIn(schema, keywords);
    refuseIf(unknown, `Invalid JSON payload received. Unknown name "${unknown}"`);
    refuseIf(Array.isArray(type) || Array.isArray(items), "Proto field is not repeating, cannot start list.");
    refuseIf(!type && !anyOf, "schema didn't specify the schema type field");
    refuseIf(anyOf && (type || items), "schema specified other fields alongside any_of");
    refuseIf(type === "array" && !items, "parameters.properties[…].items: missing field.");
    refuseIf(schema.enum && type !== "string", "enum: only allowed for STRING type");
    refuseIf(schema.enum?.includes(""), "enum[0]: cannot be empty");
    refuseIf(
      type === "string" && format && !["enum", "date-time"].includes(format),
      "format: only 'enum' and 'date-time' are supported for STRING type",
    );
    refuseIf(
      required.some((each) => !properties[each]),
      "required[0]: property is not defined",
    );
  }
}

const having = (content, field) => (content?.parts ?? []).filter((part) => part[field]);

export const gemini = {
  lastText({ contents }) {
    const { parts } = contents.at(-1);
    return parts.at(-1).functionResponse?.response.content ?? textOf(parts);
  },
  check(body, { window = Infinity, takesFiles }) {
    const { model, contents, tools = [], generationConfig } = body;
    const unknown = unknownIn(body, "model contents systemInstruction generationConfig tools toolConfig");
    refuseIf(unknown, `Invalid JSON payload received. Unknown name "${unknown}"`);
    const isOld = model.startsWith("gemini-2");
    refuseIf(
      isOld && generationConfig.thinkingConfig?.thinkingLevel,
      "Thinking level is not supported for this model.",
    );
    contents.forEach((content, index) => {
      refuseIf(content.parts.length === 0, "contents.parts must not be empty.");
      refuseIf(
        content.parts.some(({ text }) => text === ""),
        "Unable to submit request because it must have a text parameter.",
      );
      refuseIf(!takesFiles && having(content, "inlineData").length > 0, "Unable to process input image.");
      const calls = having(content, "functionCall");
      if (calls.length === 0) return;
      refuseIf(
        contents[index - 1]?.role !== "user",
        "Please ensure that function call turn comes immediately after a user turn or after a function response turn.",
      );
      refuseIf(
        having(contents[index + 1], "functionResponse").length !== calls.length,
        "Please ensure that the number of function response parts is equal to the number of function call parts.",
      );
      const [{ thoughtSignature, functionCall }] = calls;
      refuseIf(
        !isOld && !thoughtSignature,
        "Function call is missing a thought_signature in functionCall parts.",
      );
      refuseIf(
        ![undefined, "skip_thought_signature_validator", sign(model, functionCall.name)].includes(
          thoughtSignature,
        ),
        "Corrupted thought signature.",
      );
    });
    tools.flatMap(({ functionDeclarations }) => functionDeclarations).forEach(checkTool);
    refuseIf(
      tokensIn(contents) > window,
      `The input token count (${tokensIn(contents)}) exceeds the maximum number of tokens allowed (${window}).`,
    );
  },
  error: (message, code) => ({ error: { code, message, status: "INVALID_ARGUMENT" } }),

  writer(send, { model, generationConfig }) {
    const part = (part) => send({ candidates: [{ content: { role: "model", parts: [part] } }] });
    return {
      think: (text) => generationConfig.thinkingConfig?.includeThoughts && part({ text, thought: true }),
      say: (text) => part({ text }),
      call: ({ name, input }, index) =>
        part({
          functionCall: { name, args: input },
          thoughtSignature: index ? undefined : sign(model, name),
        }),
      overload: () =>
        send({ error: { code: 503, message: "The model is overloaded.", status: "UNAVAILABLE" } }),
      finish(reason, usage) {
        const names = { stop: "STOP", tool_calls: "STOP", length: "MAX_TOKENS", content_filter: "SAFETY" };
        // It counts thoughts beside the answer, not within it.
        const usageMetadata = usage && {
          promptTokenCount: usage.input,
          candidatesTokenCount: usage.output - (usage.reasoning ?? 0),
          thoughtsTokenCount: usage.reasoning,
          cachedContentTokenCount: usage.cached,
        };
        send({ candidates: [{ finishReason: names[reason] ?? "OTHER" }], usageMetadata });
      },
    };
  },
};
