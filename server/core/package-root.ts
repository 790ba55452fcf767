import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const findRoot = (folder: string): string =>
  existsSync(join(folder, "package.json")) ? folder : findRoot(dirname(folder));

/** Berth's own folder, whether this runs from source or from the bundle. */
export const packageRoot = findRoot(dirname(fileURLToPath(import.meta.url)));
