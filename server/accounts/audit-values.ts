/** The old and new values of an audit entry, in words. */
import { isDeepStrictEqual } from "node:util";
import type { Json, JsonObject } from "@/lib/content";
import { formatMicroUsd } from "@/lib/money";

type Changes = Record<string, { from: Json; to: Json }>;

/** The entry's detail has the whole of a longer value. */
const maxValueLength = 80;

/** Fields of a detail that its sentence has used already, or that mean nothing to a reader. */
const notValues = [
  "name",
  "agentName",
  "agentId",
  "customerId",
  "budget",
  "version",
  "restoredVersion",
  "revision",
  "isPlayground",
  "isTest",
  "graceSeconds",
];
/** Fields that say only that something was done. */
const flags: Record<string, string> = { newCredential: "a new credential", newCardUrl: "a new Card URL" };

/** `runtime.baseUrl` → "base URL", and `budgetMicroUsd` → "budget". */
const labelOf = (field: string) =>
  field
    .replace(/^runtime\.|MicroUsd/g, "")
    .replace(/\.|(?=[A-Z])/g, " ")
    .toLowerCase()
    .replace(/\b(url|api|jwks)\b/g, (initials) => initials.toUpperCase());

function show(field: string, value: Json | undefined): string {
  if (value == null || value === "" || (Array.isArray(value) && value.length === 0)) return "none";
  if (typeof value === "number" && field.includes("MicroUsd")) return formatMicroUsd(value);
  if (typeof value === "boolean") return value ? "on" : "off";
  if (field === "role") return String(value);
  const letters = [...(typeof value === "string" ? value : JSON.stringify(value))];
  const text =
    letters.length > maxValueLength ? `${letters.slice(0, maxValueLength).join("")}…` : letters.join("");
  return typeof value === "string" ? `“${text}”` : text;
}

const isRecord = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Of an object, only the fields that differ are named. */
function differences(field: string, from: Json | undefined, to: Json | undefined): string[] {
  if (isRecord(from) && isRecord(to)) {
    return Object.keys({ ...from, ...to })
      .filter((inner) => !isDeepStrictEqual(from[inner], to[inner]))
      .flatMap((inner) => differences(`${field}.${inner}`, from[inner], to[inner]));
  }
  if (field === "hasApiKey") return [to ? "API key added" : "API key removed"];
  const [before, after] = [show(field, from), show(field, to)];
  // Long values may differ only after the cut.
  return [`${labelOf(field)} ${before === after ? "edited" : `from ${before} to ${after}`}`];
}

/** One phrase for each difference, such as "budget from $1.00 to $2.00". */
export const describeChanges = (changes: object): string[] =>
  Object.entries(changes as Changes).flatMap(([field, { from, to }]) => differences(field, from, to));

/** " from a to b", or nothing if the entry does not say what the field was. */
export function describeChange({ changes }: JsonObject, field: string): string {
  const change = (changes as Changes | undefined)?.[field];
  return change?.from ? ` from ${show(field, change.from)} to ${show(field, change.to)}` : "";
}

/** ": budget from $1.00 to $2.00; …". An entry without `changes` has only the values that were set. */
export function describeValues({ changes, ...fields }: JsonObject): string {
  const values = changes
    ? describeChanges(changes as Changes)
    : Object.entries(fields)
        .filter(([field]) => !notValues.includes(field) && !(field in flags))
        .map(([field, value]) => `${labelOf(field)} ${show(field, value)}`);
  const done = Object.entries(flags).flatMap(([field, words]) => (fields[field] ? words : []));
  const parts = [...values, ...done];
  return parts.length > 0 ? `: ${parts.join("; ")}` : "";
}
