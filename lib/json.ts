import type { Json, JsonObject } from "./content";

/** Undefined for text that is not JSON. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Equal content is then stored and compared as equal. */
export const withoutUndefined = <Value extends object>(value: Value) =>
  Object.fromEntries(Object.entries(value).filter(([, each]) => each !== undefined)) as Value;

/** A field's name as JSON spells it, from the snake case of protobuf and Python. */
export const camelCase = (name: string) =>
  name.replace(/(?<=[a-z])_([a-z])/g, (_, next: string) => next.toUpperCase());
