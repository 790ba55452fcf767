import { z } from "zod";
import { id } from "./fields";

/** From the least to the most that a member may do. */
export const roles = ["viewer", "member", "owner"] as const;
export type Role = (typeof roles)[number];

export const hasRole = (role: Role, least: Role) => roles.indexOf(role) >= roles.indexOf(least);

/** Who may call a route: anyone, any account, the instance's admin, or at least this role in the workspace. */
export type Access = "anyone" | "account" | "admin" | Role;

export interface Route {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Below /api/v1. `{id}` is always a UUID. */
  path: string;
  access: Access;
  summary: string;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** Its input is what the handler returns, and its output what is sent. A field that it lacks is never sent. */
  response?: z.ZodType;
  /** What another route returns, and a script may change and send as the body. */
  copiedFrom?: z.ZodType;
  /** The media type of a reply that is not JSON. With neither this nor `response`, the reply is a 204. */
  produces?: string;
  status?: 201;
  /** The change may break something. It takes `warningQuery`. */
  warns?: true;
}

export const defineRoutes = <const Table extends Record<string, Route>>(table: Table) => table;

type ParamNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Name | ParamNames<Rest>
  : never;
export type ParamsOf<R extends Route> = Record<ParamNames<R["path"]>, string>;

export const problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  code: z.string(),
  errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
  /** Why a change with `onWarning=refuse` was not made. */
  warnings: z.array(z.string()).optional(),
});
export type Problem = z.infer<typeof problem>;

// Fields of requests.

export const pageQuery = z.object({
  cursor: id.optional(),
  limit: z.coerce.number<number>().int().min(1).max(500).default(50),
});
export type PageQuery = z.infer<typeof pageQuery>;

/** For lists whose items are numbered. */
export const numberedPageQuery = pageQuery.extend({
  cursor: z.coerce.number<number | string>().int().min(0).max(2_000_000_000).optional(),
});

export const instant = z
  .string()
  .trim()
  .toUpperCase()
  .pipe(z.iso.datetime({ offset: true, error: "Must be a time with its zone, such as 2030-01-31T09:00:00Z" }))
  .transform((text) => new Date(text))
  .refine((date) => date.getUTCFullYear() >= 1970 && date.getUTCFullYear() <= 9999, "Is out of range");

/** One of some lower-case words, in any letter case. */
export const word = <const Words extends readonly [string, ...string[]]>(words: Words) =>
  z
    .string()
    .trim()
    .toLowerCase()
    .meta({ enum: [...words] })
    .pipe(z.enum(words));

export const warningQuery = z.object({
  onWarning: word(["proceed", "refuse"])
    .default("proceed")
    .describe("With refuse, a change that has warnings is not made, and gets a 409 that lists them."),
});
export type OnWarning = z.infer<typeof warningQuery>["onWarning"];

/** Something pasted that will travel in a header. */
export const credential = z
  .string()
  .trim()
  .max(8000)
  .regex(/^[ -~]*$/, "Must be one line of plain ASCII characters");

// Fields of responses, which take what the database gives.

export const time = z.codec(z.date(), z.iso.datetime(), {
  decode: (date) => date.toISOString(),
  encode: (text) => new Date(text),
});

export const amount = z
  .union([z.bigint(), z.number()])
  .transform(Number)
  .pipe(z.number())
  .meta({ type: "integer" });

/** A value that is passed on untouched. */
export const verbatim = <Value>(description: string) => z.custom<Value>().describe(description);

export const page = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), nextCursor: z.string().nullable() });

/** Trying an outside server is a 200 either way. */
export const attempt = <Found extends z.ZodRawShape>(found: Found) =>
  z.discriminatedUnion("ok", [
    z.object({ ok: z.literal(true), ...found }),
    z.object({ ok: z.literal(false), error: z.string() }),
  ]);
