import { ApiError } from "@/lib/api-client";
import { capitalize } from "../_ui/format";

/** The user was told what a change would break, and went back. */
export class Declined extends Error {}

export const statusOf = (error: unknown) => (error instanceof ApiError ? error.status : undefined);

/** "runtime.maxSteps" → "Max steps" */
function labelOf(field: string): string {
  const name = field.split(".").at(-1) ?? field;
  const words = name.replace(/\[\d+\]|MicroUsd/g, "").replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  return capitalize(words.toLowerCase().replace(/\burl\b/, "URL"));
}

/** fetch() throws a TypeError when it gets no reply, in words that differ by browser. */
export function messageOf(error: unknown): string {
  if (error instanceof ApiError && error.code === "invalid" && error.errors.length > 0) {
    return error.errors.map(({ field, message }) => `${labelOf(field)}: ${message}`).join("; ");
  }
  return error instanceof Error && !(error instanceof TypeError)
    ? error.message
    : "Berth could not be reached. Check your connection, and try again.";
}
