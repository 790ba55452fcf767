// Set-up steps that run only when their inputs have changed. This runs before anything is installed.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

const noTelemetry = { NEXT_TELEMETRY_DISABLED: "1", CHECKPOINT_DISABLE: "1" };

/** Runs a program in the project's folder, passes signals on to it, and gives its exit code. */
export async function run(command, args, { env, ...options } = {}) {
  const child = spawn(command, args, {
    cwd: root,
    stdio: "inherit",
    env: { ...process.env, ...noTelemetry, ...env },
    ...options,
  });
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  const passOn = (signal) => child.kill(signal);
  for (const signal of signals) process.on(signal, passOn);
  const [code] = await once(child, "exit").finally(() => {
    for (const signal of signals) process.off(signal, passOn);
  });
  return code ?? 1;
}

/** Like `run`, but a failure throws, and the output goes to stderr, which leaves stdout to Berth's log. */
export async function mustRun(command, args, options) {
  const code = await run(command, args, { stdio: ["ignore", 2, 2], ...options });
  if (code !== 0) throw new Error(`\`${[command, ...args].join(" ")}\` failed with exit code ${code}.`);
}

function filesIn(path) {
  const full = join(root, path);
  if (!existsSync(full)) return [];
  if (!statSync(full).isDirectory()) return [path];
  return readdirSync(full)
    .sort()
    .flatMap((name) => filesIn(`${path}/${name}`));
}

/** Goes by content, since a checkout or a copy changes every file's time. */
function digest(inputs) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap(filesIn)) hash.update(file).update(readFileSync(join(root, file)));
  return hash.digest("hex");
}

/** Does the work unless `output` was made from the same `inputs`. The stamp lives in it, and goes when it goes. */
export async function whenStale({ title, inputs, output }, work) {
  const stamp = join(root, output, ".stamp");
  const wanted = digest(inputs);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;

  console.error(`${title}…`);
  rmSync(stamp, { force: true });
  await work();
  writeFileSync(stamp, wanted);
}
