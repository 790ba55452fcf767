import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { z } from "zod";
import type { JsonObject } from "@/lib/content";
import { skill } from "@/lib/contracts/agent-spec";
import { describeError, OperatorError, parse } from "../../core/errors";
import type { Profile } from "../runner";
import * as api from "./api";
import contractReview from "./contract-review/contract-review";
import echo from "./echo";

export interface ModuleInfo extends Profile {
  name: string;
  description: string;
  builtIn: boolean;
  /** JSON Schema */
  optionsSchema: JsonObject | null;
  defaultOptions: JsonObject;
}

export type Modules = ReadonlyMap<string, { module: api.AgentModule; info: ModuleInfo }>;

const builtIn: Record<string, api.AgentModule> = { echo, "contract-review": contractReview };

const modes = z.array(z.string()).min(1).default(["text/plain", "text/*", "application/json"]);

const declaration = z.object({
  description: z.string(),
  skills: z.array(skill).default([]),
  inputModes: modes,
  outputModes: modes,
  options: z.instanceof(z.ZodType, { error: "Must be a zod schema" }).optional(),
  run: z.custom((run) => typeof run === "function", "Must be a generator function"),
});

const asJson = (value: unknown): JsonObject => JSON.parse(JSON.stringify(value));

function describe(name: string, module: api.AgentModule): ModuleInfo {
  const { options, run: _, ...declared } = parse(declaration, module, "its default export");
  return {
    ...declared,
    name,
    builtIn: Object.hasOwn(builtIn, name),
    optionsSchema: options ? asJson(z.toJSONSchema(options, { io: "input", unrepresentable: "any" })) : null,
    defaultOptions: asJson(options?.safeParse({}).data ?? {}),
  };
}

/** Subfolders, and files that start with `_` or `.`, are left for the modules to import. */
const moduleFile = /^(?![_.])(?!.*\.(?:d|test)\.\w+$)(.+)\.[cm]?[jt]s$/i;

/** The built-in modules and the operator's own, by name. A module that cannot be loaded stops the start. */
export async function loadModules(folder: string | undefined): Promise<Modules> {
  const modules = new Map(
    Object.entries(builtIn).map(([name, module]) => [name, { module, info: describe(name, module) }]),
  );
  if (!folder) return modules;

  const files = await readdir(folder).catch((error) => {
    throw new OperatorError(`BERTH_MODULES_DIR cannot be read: ${describeError(error)}`);
  });
  const { createJiti } = await import("jiti");
  // The folder needs no copy of Berth installed, and its modules always meet the version that runs them.
  const jiti = createJiti(import.meta.url, { virtualModules: { "berth-a2a/module": api }, fsCache: false });

  for (const file of files.sort()) {
    const name = moduleFile.exec(file)?.[1]?.toLowerCase();
    if (!name) continue;
    const path = join(resolve(folder), file);
    try {
      if (modules.has(name)) throw new Error(`There is already a module named ${name}.`);
      const module = await jiti.import<api.AgentModule>(path, { default: true });
      modules.set(name, { module, info: describe(name, module) });
    } catch (error) {
      const reason = describeError(error).replace(/\s+/g, " ");
      throw new OperatorError(`The module ${path} cannot be loaded: ${reason}`);
    }
  }
  return modules;
}
