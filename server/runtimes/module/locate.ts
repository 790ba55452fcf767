/** Traces what went wrong in a module to a line of the author's own. */
import { realpathSync } from "node:fs";
import { Session } from "node:inspector";
import { basename, dirname, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { describeError } from "../../core/errors";

const frame = /^\s+at (?:async )?(?:.*? \()?(.+?):(\d+):\d+\)?$/gm;

/** Berth's own frames are not the author's, even where it is installed below the module's folder. */
const ownFolder = dirname(fileURLToPath(import.meta.url)) + sep;

/** Stacks name a file by where its links lead. */
function folderOf(file: string): string {
  try {
    return dirname(realpathSync(file));
  } catch {
    return dirname(file);
  }
}

/** The innermost frame in the module's folder or below it, as `lib/mail.ts:12`. */
export function placeOf(error: unknown, file: string): string | undefined {
  if (!(error instanceof Error)) return undefined;
  for (const [, source = "", line] of error.stack?.matchAll(frame) ?? []) {
    const path = source.startsWith("file:") ? fileURLToPath(source) : source;
    const folder = [folderOf(file), dirname(file)].find((each) => path.startsWith(each + sep));
    if (folder === undefined || path.startsWith(ownFolder)) continue;
    const name = relative(folder, path);
    if (!name.split(sep).includes("node_modules")) return `${name}:${line}`;
  }
  return placeOf(error.cause, file);
}

export function describeThrown(error: unknown, file?: string): string {
  const place = file && placeOf(error, file);
  return place ? `${describeError(error)} (at ${place})` : describeError(error);
}

/** Where a generator is suspended, as ` (at mail.ts:12)`. No stack says that, so the inspector is asked. */
export function lineOfYield(generator: object, file?: string): string {
  if (!file) return "";
  const session = new Session();
  const handle = "berth.suspended";
  let line: number | undefined;
  Reflect.set(globalThis, Symbol.for(handle), generator);
  // A session in the same thread answers before `post` returns.
  session.connect();
  session.post("Runtime.evaluate", { expression: `globalThis[Symbol.for("${handle}")]` }, (_, found) => {
    const objectId = found?.result.objectId ?? "";
    session.post("Runtime.getProperties", { objectId, ownProperties: true }, (_, properties) => {
      const location = properties?.internalProperties?.find(({ name }) => name === "[[GeneratorLocation]]");
      line = location?.value?.value?.lineNumber;
    });
  });
  session.disconnect();
  Reflect.deleteProperty(globalThis, Symbol.for(handle));
  return line === undefined ? "" : ` (at ${basename(file)}:${line + 1})`;
}
