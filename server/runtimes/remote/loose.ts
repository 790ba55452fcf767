/** For reading what other servers send: a field of the wrong type counts as absent, and spoils nothing else. */
import { z } from "zod";
import { camelCase, isJsonObject } from "@/lib/json";

export const maybe = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

export const maybeText = maybe(z.string().min(1));

export const maybeId = maybe(z.union([z.string().min(1), z.number().transform(String)]));

/** The items that fit. */
export const listOf = <Item>(item: z.ZodType<Item>) =>
  z
    .array(z.unknown())
    .catch([])
    .transform((items) => items.flatMap((each) => item.safeParse(each).data ?? []));

/** An object whose fields may also be spelled in snake case, as Python servers often leave them. */
export const fields = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(
    (value) =>
      isJsonObject(value)
        ? Object.fromEntries(Object.entries(value).map(([key, field]) => [camelCase(key), field]))
        : value,
    z.object(shape),
  );
