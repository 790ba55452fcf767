/** What the stand-ins for model providers share. */
import { createHash } from "node:crypto";

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 400,
    readonly fields = {},
  ) {
    super(message);
  }
}

export function refuseIf(isWrong, message: string, status?: number, fields?) {
  if (isWrong) throw new Refusal(message, status, fields);
}

export const unknownIn = (object, known: string) =>
  Object.keys(object ?? {}).find((name) => !known.split(" ").includes(name));

/** Stands for a signature or a cipher text: only the same model, with the same words, gives it again. */
export const sign = (model: string, text: string) =>
  createHash("sha256").update(`${model}\n${text}`).digest("base64");

/** Four characters to a token. */
export const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / 4);

export const textOf = (content) =>
  Array.isArray(content) ? content.flatMap((part) => part.text ?? []).join("\n") : (content ?? "");

export const argumentsOf = ({ input }) => (typeof input === "string" ? input : JSON.stringify(input));

/** A schema, and every schema inside it. */
export const schemasIn = (schema) =>
  typeof schema !== "object"
    ? []
    : [
        schema,
        ...[schema.items, schema.anyOf, schema.oneOf, schema.allOf]
          .flat()
          .concat(Object.values(schema.properties ?? {}), Object.values(schema.$defs ?? {}))
          .flatMap(schemasIn),
      ];

export function checkOpenAiTool({ name, parameters }) {
  refuseIf(!/^[\w-]{1,64}$/.test(name), "Invalid 'tools[0].name': string does not match pattern.");
  const invalid = `Invalid schema for function '${name}': `;
  refuseIf(
    parameters.type !== "object" || ["oneOf", "anyOf", "allOf", "enum", "not"].some((key) => parameters[key]),
    `${invalid}schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.`,
  );
  refuseIf(!parameters.properties, `${invalid}object schema missing properties.`);
  for (const { type, items, pattern, required = [] } of schemasIn(parameters)) {
    refuseIf([type].flat().includes("array") && !items, `${invalid}array schema missing items.`);
    refuseIf(Array.isArray(items), `${invalid}[…] is not of type 'object', 'boolean'.`);
    refuseIf(!Array.isArray(required), `${invalid}${required} is not of type 'array'.`);
    refuseIf(pattern?.includes("\\p{"), `${invalid}'${pattern}' is not a 'regex'.`);
  }
}

/** At OpenAI and Azure, every model reasons but those named as the older families are. */
export const reasons = (model: string) => !/^gpt-[34]/.test(model);
