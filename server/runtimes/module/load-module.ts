import { z } from "zod";
import type { JsonObject } from "@/lib/content";
import { skill } from "@/lib/contracts/agent-spec";
import { parse } from "../../core/errors";
import type { Profile } from "../runner";
import * as api from "./api";

export interface ModuleProfile extends Profile {
  description: string;
  /** JSON Schema */
  optionsSchema: JsonObject | null;
  defaultOptions: JsonObject;
}

const modes = z.array(z.string()).min(1).default(["text/plain", "text/*", "application/json"]);

const declaration = z.object({
  description: z.string(),
  skills: z.array(skill).default([]),
  inputModes: modes,
  outputModes: modes,
  options: z.instanceof(z.ZodType, { error: "Must be a zod schema" }).optional(),
  run: z.custom((run) => typeof run === "function", "Must be a generator function or an async function"),
});

const asJson = (value: unknown): JsonObject => JSON.parse(JSON.stringify(value));

export function profileOfModule(module: api.AgentModule): ModuleProfile {
  const { options, run: _, ...declared } = parse(declaration, module, "its default export");
  return {
    ...declared,
    optionsSchema: options ? asJson(z.toJSONSchema(options, { io: "input", unrepresentable: "any" })) : null,
    defaultOptions: asJson(options?.safeParse({}).data ?? {}),
  };
}

/** Files that one loader loads share what they import. */
export async function createLoader() {
  const { createJiti } = await import("jiti");
  // A module needs no copy of Berth installed, and always meets the version that runs it.
  return createJiti(import.meta.url, { virtualModules: { "berth-a2a/module": api }, fsCache: false });
}

/** `describeThrown` words what this throws. */
export async function loadModule(path: string, loader?: Awaited<ReturnType<typeof createLoader>>) {
  const module = await (loader ?? (await createLoader())).import<api.AgentModule>(path, { default: true });
  return { module, profile: profileOfModule(module) };
}
