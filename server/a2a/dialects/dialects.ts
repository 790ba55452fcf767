/** Which dialect a request is in, and so which methods it has. */
import { BerthError } from "../../core/errors";
import type { Caller } from "../../callers/auth/authenticator";
import { WireError } from "../../callers/http/wire-error";
import type { A2aOperations } from "../operations";
import type { Method } from "./method";
import { v01Methods } from "./v01/methods";
import { v03Methods, v03RestMethods } from "./v03/methods";
import { v1Methods } from "./v1/methods";

/** The Major.Minor of an A2A-Version. Undefined where none was sent, which the protocol reads as 0.3. */
export const versionOf = (given: string | null | undefined) =>
  given?.trim().replace(/^(\d+\.\d+)\.\d+$/, "$1") || undefined;

export const unsupportedVersion = (message: string) => new BerthError("unsupported-version", message);

export function requireSpoken({ agent }: Caller, version = "0.3"): void {
  const spoken = agent.spec.protocol.olderVersions ? ["1.0", "0.3"] : ["1.0"];
  if (spoken.includes(version)) return;
  throw unsupportedVersion(
    `This agent speaks A2A ${spoken.join(" and ")}, not ${version.slice(0, 20)}. Send the header A2A-Version: 1.0.`,
  );
}

const byName = (methods: Record<string, Method>) => new Map(Object.entries(methods));

export function createDialects(operations: A2aOperations, maxParts: number) {
  const v1 = v1Methods(operations, maxParts);
  const v03 = v03Methods(operations, maxParts);
  const rpc = {
    current: byName(v1),
    older: byName(v03),
    unversioned: byName({ ...v03, ...v01Methods(operations, maxParts) }),
  };

  function hintFor(name: string): string {
    if (rpc.current.has(name)) return " It belongs to A2A 1.0: send the header A2A-Version: 1.0.";
    return rpc.unversioned.has(name)
      ? " It belongs to an older version: leave out the header A2A-Version."
      : "";
  }

  return {
    v1,
    v03Rest: v03RestMethods(operations, maxParts),
    isOlderMethod: (name: string) => rpc.unversioned.has(name),
    rpcMethod(caller: Caller, version: string | undefined, name: string): Method {
      requireSpoken(caller, version);
      const method = rpc[version === "1.0" ? "current" : version ? "older" : "unversioned"].get(name);
      if (method) return method;
      const missing = `A2A ${version ?? "0.3"} has no method ${JSON.stringify(name.slice(0, 100))}.`;
      throw new WireError("no-such-method", missing + hintFor(name));
    },
  };
}

export type Dialects = ReturnType<typeof createDialects>;
