// `npm run example`: starts the Python agent and a throwaway Berth, hosts the one on the other, and runs the assistant.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildServer, serverBundle } from "../../scripts/lib/build.mjs";
import { install } from "../../scripts/lib/install.mjs";
import { mustRun, root, whenStale } from "../../scripts/lib/steps.mjs";

const folder = "examples/contract-review";
const venv = `${folder}/.venv`;
const python = join(root, venv, process.platform === "win32" ? "Scripts/python" : "bin/python");
const servers = [];

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return String(port);
}

/** Starts a server with none of the user's own Berth settings, and waits until the URL answers. */
async function serve(readyUrl, command, args, settings) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(BERTH_|DATABASE_URL$)/.test(name));
  const env = { ...Object.fromEntries(inherited), ...settings };
  const server = spawn(command, args, {
    cwd: join(root, folder),
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  servers.push({ server, exited: once(server, "exit") });
  while (!(await fetch(readyUrl).catch(() => null))?.ok) {
    if (server.exitCode !== null || server.signalCode) throw new Error(`${command} did not start.`);
    await sleep(200);
  }
}

/** What an owner does in the dashboard: sign up, add the agent by its URL, and issue a key. */
async function hostAgent(berthUrl, url) {
  async function post(path, body, token) {
    const response = await fetch(`${berthUrl}/api/v1${path}`, {
      method: "POST",
      headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`POST ${path}: ${await response.text()}`);
    return response.json();
  }
  const account = { email: "owner@example.com", password: randomUUID() };
  await post("/signup", account);
  const { token } = await post("/tokens", { name: "Example", ...account });
  const { name, description, skills } = await post("/remote-inspection", { url }, token);
  const spec = {
    name,
    description,
    skills,
    runtime: { kind: "remote", url },
    priceMicroUsd: { perTask: 2500 },
  };
  const agent = await post("/agents", spec, token);
  return post(`/agents/${agent.id}/keys`, { name: "Legal assistant" }, token);
}

await install();
await buildServer();
await whenStale(
  { title: "Installing FastAPI", inputs: [`${folder}/requirements.txt`], output: venv },
  async () => {
    await mustRun("python3", ["-m", "venv", venv]);
    await mustRun(python, ["-m", "pip", "install", "--quiet", "-r", `${folder}/requirements.txt`]);
  },
);

const dataDir = await mkdtemp(join(tmpdir(), "berth-example-"));
try {
  console.log("Starting the Python agent and Berth…");
  const agentPort = await freePort();
  const agentUrl = `http://127.0.0.1:${agentPort}`;
  const uvicorn = ["-m", "uvicorn", "agent:app", "--port", agentPort, "--log-level", "warning"];
  await serve(`${agentUrl}/.well-known/agent.json`, python, uvicorn);

  const PORT = await freePort();
  const berthUrl = `http://127.0.0.1:${PORT}`;
  const settings = { PORT, BERTH_DATA_DIR: dataDir, BERTH_DASHBOARD: "off" };
  await serve(`${berthUrl}/api/ready`, process.execPath, [serverBundle, "start"], settings);

  const { cardUrl, key } = await hostAgent(berthUrl, agentUrl);
  const assistant = [`${folder}/assistant.mjs`, cardUrl, `${folder}/contract.txt`];
  await mustRun(process.execPath, assistant, { env: { BERTH_KEY: key }, stdio: "inherit" });
} finally {
  await Promise.all(servers.map(({ server, exited }) => (server.kill(), exited)));
  await rm(dataDir, { recursive: true });
}
