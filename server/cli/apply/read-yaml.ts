// Reads YAML beside the schema that it is meant for, since only that says whether `4.10` is a number or a model's name.
import { isAlias, isMap, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import type { Alias, Node, ParsedNode, Scalar, YAMLMap } from "yaml";
import { z } from "zod";
import { fieldName } from "../../core/errors";
import { fieldSchemas, formsOf, itemSchemas, type Schema } from "../../core/schema-forms";

export const maxBytes = 16 * 2 ** 20;
const maxValues = 500_000;
const maxDepth = 64;

export class YamlMistake extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

function readScalar({ value, source = "", type }: Scalar, schemas: Schema[]): unknown {
  const forms = schemas.flatMap(formsOf);
  const takes = (kind: string) => forms.some((form) => form._zod.def.type === kind);
  const words = forms.flatMap((form) =>
    form instanceof z.ZodLiteral ? [...form.values] : form instanceof z.ZodEnum ? form.options : [],
  );
  const word = words.find((each) => each === source.trim().toLowerCase());
  if (word) return word;
  // A field with nothing after it is empty, or as good as absent. Within free JSON it is null.
  if (value === null && source === "" && forms.length > 0 && !takes("lazy"))
    return takes("string") ? "" : undefined;
  return type === "PLAIN" && value !== null && takes("string") ? source : value;
}

/** Gives the value, and the line of each field by its name, such as `agents.greeter.skills[0].id`. */
export function readYaml(text: string, schema: Schema) {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    stringKeys: true,
    uniqueKeys: false,
  });
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line;
  const mistake = (node: Node, message: string) => new YamlMistake(lineAt(node.range?.[0]), message);

  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const message = error.code === "MULTIPLE_DOCS" ? "A second document begins here" : error.message;
    throw new YamlMistake(lineAt(error.pos[0]), message);
  }

  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node | undefined>();
  visit(document, {
    Alias: (_, alias) => void targets.set(alias, anchors.get(alias.source)),
    Value: (_, node) => void (node.anchor && anchors.set(node.anchor, node)),
  });

  const lines = new Map<string, number>();
  let [values, bytes] = [0, 0];

  /** Every use of an alias counts in full, so a few lines cannot grow into gigabytes. */
  function enter(given: Node, depth: number): Node {
    const node = isAlias(given) ? targets.get(given) : given;
    if (!node) throw mistake(given, `No anchor &${(given as Alias).source} comes before this alias`);
    bytes += isScalar(node) ? (node.source?.length ?? 0) : 0;
    if (++values > maxValues || bytes > maxBytes)
      throw mistake(given, "The file is too large, with its aliases written out");
    if (depth > maxDepth) throw mistake(given, "This is nested too deeply, or is an alias of itself");
    return node;
  }

  /** A map's own fields win over those that `<<` merges in, and earlier merges over later ones. */
  function fieldsOf(map: YAMLMap, depth: number) {
    const fields = new Map<string, { key: Scalar<string>; value: Node | null }>();
    const merged: Node[] = [];
    for (const { key, value } of map.items as { key: Scalar<string>; value: ParsedNode | null }[]) {
      enter(key, depth);
      if (key.source === "<<" && key.type === "PLAIN" && value)
        merged.push(...(isSeq(value) ? value.items : [value]));
      else if (fields.has(key.value)) throw mistake(key, `${key.value} is given twice`);
      else if (key.value === "__proto__") throw mistake(key, "No field can be named __proto__");
      else fields.set(key.value, { key, value });
    }
    for (const given of merged) {
      const source = enter(given, depth + 1);
      if (!isMap(source)) throw mistake(given, "Only a map can be merged in");
      for (const [name, field] of fieldsOf(source, depth + 1)) if (!fields.has(name)) fields.set(name, field);
    }
    return fields;
  }

  function read(given: Node | null, schemas: Schema[], path: PropertyKey[], place = given): unknown {
    if (place) lines.set(fieldName(path), lineAt(place.range?.[0]));
    const node = given && enter(given, path.length);
    if (isSeq<Node>(node))
      return node.items.map((item, index) => read(item, itemSchemas(schemas), [...path, index]));
    if (isMap(node)) {
      const fields = [...fieldsOf(node, path.length)];
      return Object.fromEntries(
        fields
          .map(([name, { key, value }]) => [
            name,
            read(value, fieldSchemas(schemas, name), [...path, name], key),
          ])
          .filter(([, value]) => value !== undefined),
      );
    }
    if (!isScalar(node)) return null;
    const value = readScalar(node, schemas);
    if (
      typeof value === "number" &&
      /^[1-9]\d{15,}$/.test(node.source ?? "") &&
      String(value) !== node.source
    )
      throw mistake(node, `${node.source} has more digits than a number keeps. Put it in quotes`);
    return value;
  }

  return { value: read(document.contents, [schema], []), lines };
}
