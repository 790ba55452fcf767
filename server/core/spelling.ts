/** Finds the fields of an input that its schema would drop in silence. */
import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { isJsonObject } from "@/lib/json";

type Schema = z.core.$ZodType;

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

/** The plain schemas that a value is checked against, with wrappers taken off and unions spread out. */
function formsOf(schema: Schema): Schema[] {
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(formsOf);
  if (schema instanceof z.ZodPipe)
    return formsOf(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  const { def } = schema._zod;
  return "innerType" in def ? formsOf(def.innerType as Schema) : [schema];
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
  const forms = schemas.flatMap(formsOf);
  if (Array.isArray(value)) {
    const elements = forms.flatMap((form) => (form instanceof z.ZodArray ? form.element : []));
    if (elements.length === 0) return;
    for (const [index, item] of value.entries()) yield* unknownFields(elements, item, [...path, index]);
  } else if (isJsonObject(value)) {
    const objects = forms
      .filter((form) => form instanceof z.ZodObject)
      .filter((form) => mayDescribe(form, value));
    const values = forms.flatMap((form) => (form instanceof z.ZodRecord ? form.valueType : []));
    const isClosed = objects.length > 0 && !forms.some(takesAnyField);
    for (const [name, inner] of Object.entries(value)) {
      const fields = objects.flatMap(({ shape }) => (Object.hasOwn(shape, name) ? shape[name] : []));
      if (fields.length + values.length > 0)
        yield* unknownFields([...fields, ...values], inner, [...path, name]);
      else if (isClosed) {
        const names = objects.flatMap(({ shape }) => Object.keys(shape));
        yield { path: [...path, name], nearest: nearestOf(name, names) };
      }
    }
  }
}
