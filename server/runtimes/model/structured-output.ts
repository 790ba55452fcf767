import type { ValidateFunction } from "ajv";
import type { Json, JsonObject } from "@/lib/content";
import { tryParseJson } from "@/lib/json";
import { describeError, invalid } from "../../core/errors";
import { withinTimeLimit } from "../time-limit";

/** An agent's version is cached, and with it this object, so a schema is compiled once. */
const compiled = new WeakMap<JsonObject, ValidateFunction>();

/** Throws `invalid` if it is not a JSON Schema. */
export async function compileSchema(
  schema: JsonObject,
  field = "runtime.outputSchema",
): Promise<ValidateFunction> {
  const known = compiled.get(schema);
  if (known) return known;

  const { compile } = await import("./schema-compiler");
  try {
    const validate = compile(schema);
    compiled.set(schema, validate);
    return validate;
  } catch (error) {
    throw invalid(field, `Must be a JSON Schema: ${describeError(error)}`);
  }
}

export const schemaInstruction = (schema: JsonObject) =>
  `Give your final answer as JSON alone, with no other text. It must match this JSON Schema:\n${JSON.stringify(schema)}`;

export async function readAnswer(
  schema: JsonObject,
  answer: string,
): Promise<{ data: Json } | { problem: string }> {
  const validate = await compileSchema(schema);
  const data = tryParseJson(answer.trim().replace(/^```(json)?|```$/gi, ""));
  if (data === undefined) return { problem: "it is not JSON" };
  if (withinTimeLimit("Checking the answer", () => validate(data))) return { data };
  const problems = validate.errors?.map(({ instancePath, message }) => `${instancePath || "it"} ${message}`);
  return { problem: problems?.join(", ") ?? "it is not valid" };
}
