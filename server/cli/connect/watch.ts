import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { describeError } from "../../core/errors";
import type { Connector, ConnectorOptions } from "./connector";
import type { Program } from "./program";

/** Files are polled, which also works in a container's mount, and with editors that replace what they save. */
const pollMs = 200;
/** What mends a failed load may be a file that is not known yet, and a server's Card has none. */
const retryMs = 3000;

const stampOf = (path: string) =>
  stat(path).then(
    ({ mtimeMs, ctimeMs, size }) => `${mtimeMs} ${ctimeMs} ${size}`,
    () => "gone",
  );

/** Loads the program again whenever it may have changed. It never returns. */
export async function watch(
  connector: Connector,
  first: Program,
  load: () => Promise<Program>,
  report: ConnectorOptions["report"],
): Promise<never> {
  let current = first;
  let problem: string | undefined;
  const stamps = new Map<string, string>();

  async function hasChanged(): Promise<boolean> {
    let changed = false;
    for (const path of current.files) {
      const stamp = await stampOf(path);
      changed ||= (stamps.get(path) ?? stamp) !== stamp;
      stamps.set(path, stamp);
    }
    return changed;
  }

  async function reload(isEdited: boolean): Promise<void> {
    const next = await load();
    // A file that was saved while it was being loaded has its new version already, and not yet its new code.
    if (!isEdited && !problem && next.code.version === current.code.version) return next.retire();
    [current, problem] = [next, undefined];
    connector.use(next);
    report("loaded", `Loaded ${next.code.source} (${next.code.version}).`);
  }

  for (let triedAt = Date.now(); ; await sleep(pollMs)) {
    const isDue = (problem || current.files.length === 0) && Date.now() - triedAt > retryMs;
    const isEdited = await hasChanged();
    if (!isEdited && !isDue) continue;
    await reload(isEdited).catch((error) => {
      if (describeError(error) === problem) return;
      problem = describeError(error);
      connector.setLoadError(problem);
      report(
        "not-loaded",
        `${current.code.source} cannot be loaded, so ${current.code.version} goes on: ${problem}`,
      );
    });
    triedAt = Date.now();
  }
}
