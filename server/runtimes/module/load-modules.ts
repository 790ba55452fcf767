import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { describeError, OperatorError } from "../../core/errors";
import contractReview from "./contract-review/contract-review";
import echo from "./echo";
import { createLoader, loadModule, profileOfModule, type ModuleProfile } from "./load-module";
import { placeOf } from "./locate";
import type { AgentModule } from "./turn";

export interface ModuleInfo extends ModuleProfile {
  name: string;
  builtIn: boolean;
}

interface Loaded {
  module: AgentModule;
  info: ModuleInfo;
  file?: string;
}

export type Modules = ReadonlyMap<string, Loaded>;

const builtIn: Record<string, AgentModule> = { echo, "contract-review": contractReview };

/** Subfolders, and files that start with `_` or `.`, are left for the modules to import. */
const moduleFile = /^(?![_.])(?!.*\.(?:d|test)\.\w+$)(.+)\.[cm]?[jt]s$/i;

/** The built-in modules and the operator's own, by name. A module that cannot be loaded stops the start. */
export async function loadModules(folder: string | undefined): Promise<Modules> {
  const modules = new Map<string, Loaded>();
  for (const [name, module] of Object.entries(builtIn))
    modules.set(name, { module, info: { ...profileOfModule(module), name, builtIn: true } });
  if (!folder) return modules;

  const files = await readdir(folder).catch((error) => {
    throw new OperatorError(`BERTH_MODULES_DIR cannot be read: ${describeError(error)}`);
  });
  const loader = await createLoader();

  for (const file of files.sort()) {
    const name = moduleFile.exec(file)?.[1]?.toLowerCase();
    if (!name) continue;
    const path = join(resolve(folder), file);
    try {
      if (modules.has(name)) throw new Error(`There is already a module named ${name}.`);
      const { module, profile } = await loadModule(path, loader);
      modules.set(name, { module, info: { ...profile, name, builtIn: false }, file: path });
    } catch (error) {
      const reason = describeError(error).replace(/\s+/g, " ");
      const line = `The module ${path} cannot be loaded: ${reason}`;
      const place = placeOf(error, path);
      throw new OperatorError(place ? `${place}: ${line}` : line);
    }
  }
  return modules;
}
