/** The pieces that the requests of every dialect are made of. */
import { z } from "zod";
import type { Json, JsonObject } from "@/lib/content";
import { camelCase, isJsonObject } from "@/lib/json";
import { maxIdLength } from "../../callers/operations/requests";

const isUnset = ([name, value]: [string, Json]) =>
  name !== "data" && (value === null || (value === "" && name !== "text" && name !== "raw"));

function tidy(value: unknown): unknown {
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value);
  if (!entries.some((entry) => entry[0].includes("_") || isUnset(entry))) return value;
  return Object.fromEntries(
    entries.filter((entry) => !isUnset(entry)).map(([name, each]) => [camelCase(name), each]),
  );
}

/** An object as ProtoJSON reads one: names may be in snake_case, and null or "" leaves a field unset. */
export const object = <Shape extends z.ZodRawShape>(shape: Shape) => z.preprocess(tidy, z.object(shape));

const saying = (message: string) => ({
  error: ({ input }: { input?: unknown }) => (input === undefined ? "Required" : message),
});

/** A list that is counted before its items are read, so that a huge one is refused at once. */
export const list = <Item extends z.ZodType>(item: Item, max = 100, setting?: string) =>
  z
    .custom<unknown[]>(Array.isArray, saying("Must be a list"))
    .refine((items) => items.length <= max, `Must have at most ${max} items${setting ? ` (${setting})` : ""}`)
    .pipe(z.array(item));

export const partList = <Part extends z.ZodType>(part: Part, maxParts: number) =>
  list(part, maxParts, "BERTH_MAX_PARTS").refine((parts) => parts.length > 0, "Must have at least one part");

export const id = z.string().min(1).max(maxIdLength, `Must be at most ${maxIdLength} characters`);

/** Passed on as it came. Copying it, as z.record does, would lose a key named __proto__. */
export const struct = z.custom<JsonObject>(isJsonObject, saying("Must be an object"));

export const count = (min = 0, max = 2 ** 31 - 1) => {
  const error = `Must be a whole number from ${min} to ${max}`;
  return z.preprocess(
    (value) => (typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value),
    z.int({ error }).min(min, { error }).max(max, { error }),
  );
};

export const flag = z.union([z.boolean(), z.stringbool()], "Must be true or false");

/** Either alphabet, padded or not, wrapped or not. It is stored in the standard form, which most of it has already. */
export const base64 = z.string().transform((given, context) => {
  const standard = Buffer.from(given, "base64").toString("base64");
  if (standard === given) return given;
  const text = given.replace(/\s/g, "");
  if (/^[\w+/-]*={0,2}$/.test(text) && text.replace(/=+$/, "").length % 4 !== 1) return standard;
  context.addIssue("Must be base64");
  return z.NEVER;
});

export const url = z.string().refine((text) => URL.canParse(text), "Must be a URL");

export const oneOf = <Value>(values: Record<string, Value>, message: string) =>
  z
    .custom<string | number>(
      (name) => (typeof name === "string" || typeof name === "number") && Object.hasOwn(values, name),
      saying(message),
    )
    .transform((name) => values[name] as Value);

export const exactlyOne = (...names: string[]) =>
  z.refine<Record<string, unknown>>(
    (value) => names.filter((name) => value[name] !== undefined).length === 1,
    `Must have exactly one of: ${names.join(", ")}`,
  );

/** What a caller's message has in 0.3 and 1.0 alike. */
export const messageFields = {
  messageId: id,
  taskId: id.optional(),
  contextId: id.optional(),
  metadata: struct.optional(),
  extensions: list(z.string()).optional(),
  referenceTaskIds: list(id).optional(),
};

export const outputModes = list(z.string().max(256)).optional();
export const historyLength = count().optional();

export const taskRequest = object({ id, historyLength });
export const noParams = z.unknown();
