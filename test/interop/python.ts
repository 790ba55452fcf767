import { join } from "node:path";
import { mustRun, root, whenStale } from "@/scripts/lib/steps.mjs";
import { eventually, freePort, launch, tempDir } from "@/test/support/berth";

const venvs = "test/interop/.venv";
const inVenv = (name: string, program: string) => join(root, venvs, name, "bin", program);

/** Each framework has an environment of its own, since they want different versions of the A2A SDK. */
async function install(name: string) {
  const own = "test/interop/requirements/uv.txt";
  await whenStale({ title: "Installing uv", inputs: [own], output: `${venvs}/uv` }, async () => {
    await mustRun("python3", ["-m", "venv", `${venvs}/uv`]);
    await mustRun(inVenv("uv", "pip"), ["install", "--quiet", "-r", own]);
  });
  const requirements = `test/interop/requirements/${name}.txt`;
  await whenStale(
    { title: `Installing ${name}`, inputs: [requirements], output: `${venvs}/${name}` },
    async () => {
      const uv = (...args: string[]) => mustRun(inVenv("uv", "uv"), [...args, "--quiet", "--system-certs"]);
      await uv("venv", "--clear", `${venvs}/${name}`);
      await uv("pip", "install", "--python", inVenv(name, "python"), "-r", requirements);
    },
  );
}

const offline = {
  CREWAI_DISABLE_TELEMETRY: "true",
  CREWAI_DISABLE_TRACKING: "true",
  CREWAI_DISABLE_VERSION_CHECK: "true",
  CREWAI_TRACING_ENABLED: "false",
  OTEL_SDK_DISABLED: "true",
  LANGSMITH_TRACING: "false",
  ANONYMIZED_TELEMETRY: "false",
  AGENT_FRAMEWORK_USER_AGENT_DISABLED: "true",
};

export async function startPython(venv: string, args: string[], env = {}) {
  await install(venv);
  const home = tempDir();
  const python = launch(inVenv(venv, "python"), args, { ...offline, HOME: home, ...env }, home);
  python.child.stdin.end();
  return python;
}

const start = (venv: string, script: string, args: string[]) =>
  startPython(venv, [join(import.meta.dirname, "python", script), ...args]);

/** Runs a script to its end, and gives the JSON on its line that starts with RESULT. */
export async function runPython(venv: string, script: string, ...args: string[]) {
  const { exited, text, output } = await start(venv, script, args);
  const result = (await exited).code === 0 && /^RESULT (.*)$/m.exec(text.stdout);
  if (!result) throw new Error(output());
  return JSON.parse(result[1]);
}

/** Starts a script that serves an agent on the port that is its first argument, and gives its URL. */
export async function servePython(venv: string, script: string, ...args: string[]) {
  const port = await freePort();
  const { child, output } = await start(venv, script, [String(port), ...args]);
  const url = `http://127.0.0.1:${port}`;
  await eventually(
    async () => child.exitCode !== null || (await fetch(`${url}/.well-known/agent-card.json`)).ok,
    { timeoutMs: 300_000 },
  );
  if (child.exitCode !== null) throw new Error(output());
  return url;
}
