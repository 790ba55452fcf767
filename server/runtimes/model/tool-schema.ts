/**
 * Rewrites a tool's input schema in the part of JSON Schema that providers take. It only guides the
 * model, since the tool's server checks the input, so what has no place goes into a description.
 */
import { unescape } from "node:querystring";
import { isDeepStrictEqual } from "node:util";
import type { JSONSchema7 } from "@ai-sdk/provider";
import type { Json, JsonObject } from "@/lib/content";
import { isJsonObject } from "@/lib/json";
import { plainName } from "./tool";

const types = ["string", "number", "integer", "boolean", "object", "array", "null"];
const formats = ["date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid"];
const bounds = /^((exclusiveM|m)(in|ax)imum|(min|max)(Length|Items)|multipleOf)$/;
/** References can multiply a small schema without end. */
const mostNodes = 1000;
const mostDepth = 32;

const objectOf = (value: unknown): JsonObject => (isJsonObject(value as Json) ? (value as JsonObject) : {});
const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
const typeOf = (value: Json) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);

/** Both must hold. */
const both = (one: JsonObject, other: JsonObject): JsonObject => ({
  ...one,
  ...other,
  ...((one.properties || other.properties) && {
    properties: { ...objectOf(one.properties), ...objectOf(other.properties) },
    required: [...listOf(one.required), ...listOf(other.required)],
  }),
});

function typesOf({ type, properties, items, prefixItems }: JsonObject, values: Json[]): string[] {
  const stated = [type].flat().map((each) => String(each).toLowerCase());
  const known = types.filter((each) => stated.includes(each));
  if (known.length > 0) return known;
  if (properties) return ["object"];
  return items || prefixItems ? ["array"] : [...new Set(values.map(typeOf))];
}

class Rewriter {
  private nodes = 0;

  constructor(private readonly root: JsonObject) {}

  /** `path` holds a mark for each level above, which is the reference where one was followed. */
  rewrite(given: Json | undefined, path: string[] = []): JsonObject {
    if (++this.nodes > mostNodes || path.length > mostDepth) return {};
    const { $ref, allOf, anyOf, oneOf, ...own } = objectOf(given);
    const inner = (schema: Json | undefined, mark = "") => this.rewrite(schema, [...path, mark]);

    const parts = listOf(allOf).map((each) => inner(each));
    if (typeof $ref === "string") {
      const target = this.follow($ref);
      // A schema that contains itself is shown once.
      parts.push(inner(path.includes($ref) ? { type: target.type ?? "object" } : target, $ref));
    }
    const choices = listOf(anyOf ?? oneOf).map((each) => inner(each));
    const schema = [...parts, this.keywords(own, inner)].reduce(both);
    if (choices.length > 0) schema.anyOf = choices;
    if (schema.properties) {
      const required = [...listOf(schema.required), ...listOf(own.required)];
      schema.required = Object.keys(schema.properties).filter((name) => required.includes(name));
      if (schema.required.length === 0) delete schema.required;
    }
    return schema;
  }

  private keywords(given: JsonObject, inner: (schema: Json | undefined) => JsonObject): JsonObject {
    const { description, format, pattern, items, prefixItems, properties, additionalProperties } = given;
    const values = given.const === undefined ? listOf(given.enum) : [given.const];
    const type = typesOf(given, values);
    const schema = Object.fromEntries(
      Object.entries(given).filter(
        ([name, value]) => name === "default" || (bounds.test(name) && typeof value === "number"),
      ),
    );
    if (type.length > 0) schema.type = type.length > 1 ? type : String(type);
    if (values.length > 0) schema.enum = values;

    const hints = typeof description === "string" ? [description] : [];
    if (typeof format === "string" && formats.includes(format)) schema.format = format;
    else if (typeof format === "string") hints.push(`(format: ${format})`);
    // Each provider has its own dialect of regular expressions, and refuses the others'.
    if (typeof pattern === "string") hints.push(`(pattern: ${pattern})`);
    if (hints.length > 0) schema.description = hints.join(" ");

    if (type.includes("array")) {
      const tuple = listOf(prefixItems ?? items);
      schema.items = inner(tuple.length > 0 ? { anyOf: tuple } : items);
    }
    if (type.includes("object")) {
      const named = Object.entries(objectOf(properties));
      schema.properties = Object.fromEntries(named.map(([name, each]) => [name, inner(each)]));
      schema.required = listOf(given.required);
      if (additionalProperties !== undefined)
        schema.additionalProperties = isJsonObject(additionalProperties)
          ? inner(additionalProperties)
          : additionalProperties !== false;
    }
    return schema;
  }

  /** Only within the schema: nothing is fetched. */
  private follow(reference: string): JsonObject {
    if (!reference.startsWith("#")) return {};
    const names = unescape(reference).split("/").slice(1);
    const step = (at: unknown, name: string) =>
      (at as JsonObject | undefined)?.[name.replaceAll("~1", "/").replaceAll("~0", "~")];
    return objectOf(names.reduce(step, this.root));
  }
}

/** The top must be one object, so alternatives there become one that has the properties of all. */
function asOneObject({ anyOf, ...schema }: JsonObject): JsonObject {
  const choices = listOf(anyOf).map((each) => asOneObject(objectOf(each)));
  const variants = new Map<string, Json[]>();
  for (const { properties } of [schema, ...choices]) {
    for (const [name, each] of Object.entries(objectOf(properties))) {
      const others = (variants.get(name) ?? []).filter((other) => !isDeepStrictEqual(other, each));
      variants.set(name, [...others, each]);
    }
  }
  const isRequired = (name: string, { required }: JsonObject) => listOf(required).includes(name);
  const required = [...variants.keys()].filter(
    (name) =>
      isRequired(name, schema) || (choices.length > 0 && choices.every((each) => isRequired(name, each))),
  );
  const { description, additionalProperties } = schema;
  return {
    type: "object",
    ...(description && { description }),
    properties: Object.fromEntries(
      [...variants].map(([name, [first = {}, ...more]]) => [
        name,
        more[0] ? { anyOf: [first, ...more] } : first,
      ]),
    ),
    ...(required.length > 0 && { required }),
    ...(additionalProperties !== undefined && { additionalProperties }),
  };
}

const renamed = (object: JsonObject, names: Map<string, string>): JsonObject =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [names.get(name) ?? name, value]));

/** The schema for the model, and `restore`, which gives an input's arguments their own names again. */
export function portableInput(given: unknown) {
  const root = objectOf(given);
  const schema = asOneObject(new Rewriter(root).rewrite({ type: "object", ...root }, ["#"]));
  const properties = objectOf(schema.properties);

  // Anthropic refuses an argument with a name such as `$filter` or `ids[]`.
  const aliases = new Map<string, string>();
  for (const name of Object.keys(properties).filter((each) => !/^[\w.-]{1,64}$/.test(each))) {
    let alias = plainName(name);
    while (Object.hasOwn(properties, alias) || [...aliases.values()].includes(alias)) alias += "_";
    aliases.set(name, alias);
  }
  schema.properties = renamed(properties, aliases);
  if (schema.required)
    schema.required = listOf(schema.required).map((name) => aliases.get(String(name)) ?? name);
  const originals = new Map([...aliases].map(([name, alias]) => [alias, name]));
  return { inputSchema: schema as JSONSchema7, restore: (input: JsonObject) => renamed(input, originals) };
}
