/** For walking a value beside the schemas that it may have to fit. */
import { z } from "zod";

export type Schema = z.core.$ZodType;

/** The plain schemas that a value is checked against, with wrappers taken off and unions spread out. */
export function formsOf(schema: Schema): Schema[] {
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(formsOf);
  if (schema instanceof z.ZodPipe)
    return formsOf(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  const { def } = schema._zod;
  return "innerType" in def ? formsOf(def.innerType as Schema) : [schema];
}

/** Those of a list's items. */
export const itemSchemas = (schemas: Schema[]): Schema[] =>
  schemas.flatMap(formsOf).flatMap((form) => (form instanceof z.ZodArray ? form.element : []));

/** Those of one field of an object or a record. */
export const fieldSchemas = (schemas: Schema[], name: string): Schema[] =>
  schemas.flatMap(formsOf).flatMap((form) => {
    if (form instanceof z.ZodRecord) return form.valueType;
    return form instanceof z.ZodObject && Object.hasOwn(form.shape, name) ? form.shape[name] : [];
  });
