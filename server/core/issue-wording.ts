import type { z } from "zod";

const typeNames: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: "an object",
  record: "an object",
};

const formatNames: Record<string, string> = {
  email: "an e-mail address, such as name@example.com",
  url: "a URL, such as https://example.com",
  uuid: "an id, as Berth returned it",
  date: "a date, such as 2030-01-31",
  datetime: "a time with its zone, such as 2030-01-31T09:00:00Z",
};

const units: Record<string, string> = { string: "character", array: "item", set: "item" };

function bounded(origin: string, relation: string, limit: number | bigint): string {
  const [unit, amount] = [units[origin], limit.toLocaleString("en-US", { maximumFractionDigits: 20 })];
  if (!unit) return `Must be ${relation} ${amount}`;
  return `Must have ${relation} ${amount} ${unit}${Number(limit) === 1 ? "" : "s"}`;
}

const oneOf = (values: readonly unknown[]) =>
  `Must be ${values.length === 1 ? "" : "one of: "}${values.map(String).join(", ")}`;

/** Says what to do, for each check that has no message of its own. */
export function wordIssue(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return "Required";
  switch (issue.code) {
    case "invalid_type":
      return issue.input === null ? "Required" : `Must be ${typeNames[issue.expected] ?? issue.expected}`;
    case "too_small":
      if (issue.exact) return bounded(issue.origin, "exactly", issue.minimum);
      if (units[issue.origin] && issue.minimum === 1) return "Must not be empty";
      return bounded(issue.origin, issue.inclusive === false ? "more than" : "at least", issue.minimum);
    case "too_big":
      if (issue.exact) return bounded(issue.origin, "exactly", issue.maximum);
      return bounded(issue.origin, issue.inclusive === false ? "less than" : "at most", issue.maximum);
    case "not_multiple_of":
      return `Must be a multiple of ${issue.divisor}`;
    case "invalid_value":
      return oneOf(issue.values);
    case "invalid_format":
      return `Must be ${formatNames[issue.format] ?? `in the form ${issue.pattern ?? issue.format}`}`;
    case "unrecognized_keys":
      return `Has no field named ${issue.keys.join(" or ")}`;
    case "invalid_key":
    case "invalid_element":
      return issue.issues[0]?.message ?? "Is not allowed here";
    case "invalid_union":
      return Array.isArray(issue.options)
        ? oneOf(issue.options)
        : "Has none of the forms that are allowed here";
    default:
      return "Is not allowed here";
  }
}
