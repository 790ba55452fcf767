import { join } from "node:path";
import { mustRun, root, whenStale } from "@/scripts/lib/steps.mjs";

/** Installs `name@version` for a suite that CI does not run, outside the project's packages. Gives the folder. */
export async function installAside(spec: string) {
  const output = `test/interop/.venv/${spec.replace(/\W+/g, "-").replace(/^-/, "")}`;
  await whenStale({ title: `Installing ${spec}`, inputs: [], output }, () =>
    mustRun("npm", ["install", "--prefix", output, "--ignore-scripts", "--no-audit", "--no-fund", spec]),
  );
  return join(root, output);
}
