import { z } from "zod";

/** A short name on one line. */
export const label = z
  .string()
  .trim()
  .min(1, "Must not be empty")
  .max(200)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "Must be one line of text, without control characters");

export const id = z.string().trim().toLowerCase().pipe(z.uuid("Must be an id, as Berth returned it"));

/** Up to a billion dollars, so that sums stay exact in a JSON number. */
export const microUsd = z
  .int("Must be a whole number of micro-USD")
  .min(0, "Must not be negative")
  .max(1e15, "Must be at most $1,000,000,000");

export const httpUrl = z
  .string()
  .trim()
  .max(2000)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "Must not contain control characters")
  .pipe(z.url({ protocol: /^https?$/, error: "Must be a URL that starts with http:// or https://" }))
  .refine((url) => !/^\w+:\/\/[^/?#]*@/.test(url), "Must not contain a user name or password");

export const headerName = z
  .string()
  .trim()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, "Must be a header name, such as Authorization");
