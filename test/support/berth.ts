import { spawn } from "node:child_process";
import { buildEmptyStore, buildServer, serverBundle } from "@/scripts/lib/build.mjs";
import { loadConfig } from "@/server/core/config";
import { openCore } from "@/server/core/core";
import { adopt, onCleanUp } from "./cleanup";
import { eventually } from "./eventually";
import { freePort } from "./ports";
import { newMigratedStore, type TestSettings } from "./stores";

export { cleanUp, tempDir } from "./cleanup";
export { eventually } from "./eventually";
export { freePort } from "./ports";
export { newStore, type TestSettings } from "./stores";

/** A fresh store and a free port, unless they are given. Outbound requests may reach the tests' own servers. */
async function withDefaults(given: TestSettings): Promise<TestSettings> {
  return {
    ...(given.DATABASE_URL || given.BERTH_DATA_DIR ? {} : await newMigratedStore()),
    BERTH_DASHBOARD: "off",
    BERTH_ALLOW_NETWORKS: "127.0.0.0/8",
    ...given,
    PORT: given.PORT ?? (await freePort()),
  };
}

const asEnv = (settings: TestSettings) =>
  Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, value?.toString()]));

const quietConfig = (settings: TestSettings, options?: { dev: boolean }) =>
  loadConfig(asEnv({ BERTH_LOG_LEVEL: process.env.BERTH_LOG_LEVEL ?? "error", ...settings }), options);

/** The database, secrets and outbound client alone, with no server and no worker. */
export async function openTestCore(given: TestSettings = {}) {
  const core = await openCore(quietConfig(await withDefaults(given)));
  let closed: Promise<void> | undefined;
  const close = () => (closed ??= core.close());
  onCleanUp(close);
  return { ...core, close };
}

/** Berth in this process, without the dashboard. It is stopped after the test that started it, or else after the file. */
export async function startBerth(given: TestSettings = {}, options?: { dev: boolean }) {
  const settings = await withDefaults({ BERTH_DRAIN_SECONDS: 1, ...given });
  // Loaded here, since it is slow to load and many files only spawn.
  const { startHost } = await import("@/server/host/host");
  const { services, stop } = await startHost(quietConfig(settings, options));
  onCleanUp(stop);
  return { url: `http://127.0.0.1:${settings.PORT}`, services, settings, stop };
}

/** Starts a program with these settings and none of the developer's own. */
export function launch(command: string, args: string[], settings: TestSettings, cwd?: string) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(BERTH_|OTEL_|(DATABASE_URL|PORT|NODE_ENV)$)/.test(name),
  );
  const child = spawn(command, args, { cwd, env: { ...Object.fromEntries(inherited), ...asEnv(settings) } });
  const text = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (chunk) => (text.stdout += chunk));
  child.stderr.setEncoding("utf8").on("data", (chunk) => (text.stderr += chunk));
  const exited = adopt(child);
  return {
    child,
    text,
    exited,
    output: () => text.stdout + text.stderr,
    /** Resolves when the process has exited; at once for a signal that only suspends or resumes it. */
    async kill(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      if (signal !== "SIGSTOP" && signal !== "SIGCONT") await exited;
    },
  };
}

let built: Promise<unknown> | undefined;

export async function launchBerth(args: string[], settings: TestSettings) {
  await (built ??= Promise.all([buildServer(), buildEmptyStore()]));
  return launch(process.execPath, [serverBundle, ...args], settings);
}

/** Runs a `berth` command to its end. */
export async function runBerth(args: string[], settings: TestSettings = {}, input = "") {
  const { child, text, exited } = await launchBerth(args, settings);
  child.stdin.on("error", () => {}).end(input);
  return { code: (await exited).code, ...text };
}

/** Resolves once the launched Berth says that it is ready, and throws what it printed if it exits first. */
export async function untilReady(berth: ReturnType<typeof launch>, url: string, timeoutMs = 150_000) {
  const gone = () => berth.child.exitCode !== null || berth.child.signalCode !== null;
  await eventually(async () => gone() || (await fetch(`${url}/api/ready`)).ok, { timeoutMs, everyMs: 100 });
  if (gone()) throw new Error(`Berth exited before it was ready:\n${berth.output()}`);
}

/** `berth start` as a real process. Pass its `settings` again to restart it, or without PORT for a replica. */
export async function spawnBerth(given: TestSettings = {}) {
  const settings = await withDefaults(given);
  const url = `http://127.0.0.1:${settings.PORT}`;
  const berth = await launchBerth(["start"], settings);
  await untilReady(berth, url);
  return { ...berth, url, settings, pid: berth.child.pid };
}
