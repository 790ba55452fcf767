/** Finds the fields of an input that its schema would drop in silence. */
import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { isJsonObject } from "@/lib/json";
import { fieldSchemas, formsOf, itemSchemas, type Schema } from "./schema-forms";

export interface UnknownField {
  path: (string | number)[];
  /** The field that was probably meant. */
  nearest?: string;
}

const letters = (name: string) => name.toLowerCase().replace(/[-_ ]/g, "");

/** The name that is most like the given one, if any is like it at all. */
export function nearestOf(given: string, names: Iterable<string>): string | undefined {
  const typed = letters(given.slice(0, 100));
  let best = { name: undefined as string | undefined, edits: Math.max(1, Math.round(typed.length / 3)) + 1 };
  for (const name of names) {
    const edits = distance(typed, letters(name));
    // `budget` for `budgetMicroUsd` is as near as a typing error.
    const counted = typed.length >= 4 && letters(name).startsWith(typed) ? Math.min(edits, 1) : edits;
    if (counted < best.edits) best = { name, edits: counted };
  }
  return best.name;
}

/** False where the value names another member of a union, as by its `kind`. */
const mayDescribe = ({ shape }: z.ZodObject, value: Record<string, unknown>) =>
  Object.entries(shape).every(
    ([name, field]) =>
      !(field instanceof z.ZodLiteral && name in value) || field.safeParse(value[name]).success,
  );

const takesAnyField = (form: Schema) =>
  form instanceof z.ZodObject
    ? !!form.def.catchall && !(form.def.catchall instanceof z.ZodNever)
    : ["record", "lazy", "unknown", "any", "custom"].includes(form._zod.def.type);

/** A field is known if any of the schemas has it. */
export function* unknownFields(
  schemas: Schema[],
  value: unknown,
  path: UnknownField["path"] = [],
): Generator<UnknownField> {
  if (Array.isArray(value)) {
    const items = itemSchemas(schemas);
    if (items.length === 0) return;
    for (const [index, item] of value.entries()) yield* unknownFields(items, item, [...path, index]);
  } else if (isJsonObject(value)) {
    const forms = schemas
      .flatMap(formsOf)
      .filter((form) => !(form instanceof z.ZodObject) || mayDescribe(form, value));
    const objects = forms.filter((form) => form instanceof z.ZodObject);
    const isClosed = objects.length > 0 && !forms.some(takesAnyField);
    for (const [name, inner] of Object.entries(value)) {
      const fields = fieldSchemas(forms, name);
      if (fields.length > 0) yield* unknownFields(fields, inner, [...path, name]);
      else if (isClosed) {
        const names = objects.flatMap(({ shape }) => Object.keys(shape));
        yield { path: [...path, name], nearest: nearestOf(name, names) };
      }
    }
  }
}

/** The end of a sentence about something that is not known. */
export const didYouMean = (nearest: string | undefined) => (nearest ? ` Did you mean ${nearest}?` : "");
