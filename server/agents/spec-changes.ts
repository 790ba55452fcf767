import type { AgentSpec } from "@/lib/contracts/agent-spec";
import { changesOf } from "../accounts/audit";

const maxLength = 200;

/** Such as `runtime.model`. */
const fieldsOf = ({ runtime, priceMicroUsd, protocol, ...rest }: AgentSpec): Record<string, unknown> =>
  Object.fromEntries([
    ...Object.entries(rest),
    ...Object.entries({ runtime, priceMicroUsd, protocol }).flatMap(([group, fields]) =>
      Object.entries(fields).map(([name, value]) => [`${group}.${name}`, value]),
    ),
  ]);

function shorten(field: string, value: unknown): unknown {
  // What a module's options hold is up to the module, and may be a secret.
  if (field === "runtime.options") return value && "…";
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > maxLength ? `${text.slice(0, maxLength)}…` : value;
}

/** For the audit log. Long values are cut, since the versions have them whole. */
export function specChanges(before: AgentSpec, after: AgentSpec) {
  const old = fieldsOf(before);
  const cleared = Object.fromEntries(Object.keys(old).map((field) => [field, null]));
  const changes = Object.entries(changesOf(old, { ...cleared, ...fieldsOf(after) }));
  return Object.fromEntries(
    changes.map(([field, { from, to }]) => [field, { from: shorten(field, from), to: shorten(field, to) }]),
  );
}

/** A setting that is null is the same as one that is absent. */
export const isSameSpec = (a: AgentSpec, b: AgentSpec) => Object.keys(specChanges(a, b)).length === 0;
