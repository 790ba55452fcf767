/** The thread in which a module runs. However long it blocks, the connector's own thread goes on beating. */
import { Session } from "node:inspector";
import { dirname, isAbsolute, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { parentPort, workerData } from "node:worker_threads";
import { createLoader, loadModule } from "../../runtimes/module/load-module";
import { describeThrown } from "../../runtimes/module/locate";
import type { Answer, RunStart } from "../../runtimes/module/protocol";
import type { Profile } from "../../runtimes/runner";
import { startModule, type Running, type Said } from "./program";

export type ToThread =
  | { type: "start"; id: number; start: RunStart; leaseSeconds: number }
  | { type: "answer"; id: number; answer: Answer }
  | { type: "stop"; id: number };

export type FromThread =
  | { type: "loaded"; profile: Profile; files: string[] }
  | { type: "failed"; error: string }
  | { type: "said"; id: number; said: Said };

const file: string = workerData;
const post = (message: FromThread) => parentPort?.postMessage(message);

/** The author's files that have been loaded. Those that Node imported itself are known only to the debugger. */
function ownFiles(required: string[]): string[] {
  const paths = new Set([file, ...required]);
  const session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { url } }) =>
    paths.add(url.startsWith("file:") ? fileURLToPath(url) : url),
  );
  session.post("Debugger.enable");
  session.disconnect();
  const berth = dirname(fileURLToPath(import.meta.url)) + sep;
  const isOwn = (path: string) =>
    isAbsolute(path) && !path.startsWith(berth) && !path.split(sep).includes("node_modules");
  return [...paths].filter((path) => path === file || isOwn(path)).sort();
}

async function serve(): Promise<void> {
  const loader = await createLoader();
  const ofLoader = new Set(ownFiles(Object.keys(loader.cache)).filter((path) => path !== file));
  const { module, profile } = await loadModule(file, loader);
  post({
    type: "loaded",
    profile,
    files: ownFiles(Object.keys(loader.cache)).filter((path) => !ofLoader.has(path)),
  });

  const runs = new Map<number, Running>();
  parentPort?.on("message", (message: ToThread) => {
    const { id } = message;
    if (message.type === "answer") return runs.get(id)?.receive(message.answer);
    if (message.type === "stop") {
      runs.get(id)?.stop();
      return runs.delete(id);
    }
    const hear = (said: Said) => post({ type: "said", id, said });
    runs.set(id, startModule(module, message.start, { hear, leaseSeconds: message.leaseSeconds }, file));
  });
}

// As in the server, one task's stray promise must not take the others down.
process.on("unhandledRejection", (error) =>
  console.error(`A promise was rejected, and nothing handled it: ${describeThrown(error, file)}`),
);
await serve().catch((error) => post({ type: "failed", error: describeThrown(error, file) }));
