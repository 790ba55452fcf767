import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { Presence } from "@/server/agents/connectors";
import { Connector } from "@/server/cli/connect/connector";
import { socketUrls } from "@/server/cli/connect/dial";
import { startModule, type Program } from "@/server/cli/connect/program";
import { profileOfModule } from "@/server/runtimes/module/load-module";
import type { AgentModule } from "@/server/runtimes/module/turn";
import { eventually, launchBerth, tempDir } from "./berth";
import { onCleanUp } from "./cleanup";
import { host } from "./hosting";
import type { Owner } from "./owner";

/** A connected agent, with a connector token and a caller. */
export async function connectedAgent(owner: Owner, runtime = {}, agentFields = {}) {
  const hosted = await host(owner, { kind: "connected", ...runtime }, agentFields);
  const params = hosted.agent;
  const { token, id: tokenId } = await owner.api.createConnectorToken({ params, body: { name: "Laptop" } });
  return {
    ...hosted,
    token,
    tokenId,
    connectors: async () => (await owner.api.listConnectors({ params })).items,
    until: (id: string, state: string) =>
      eventually(async () => {
        const task = await hosted.getTask(id);
        return task.status.state === `TASK_STATE_${state}` && task;
      }),
  };
}

/** `berth connect` as a real process. It resolves once Berth has taken it in. */
export async function spawnConnector(url: string, token: string, args: string[], settings = {}) {
  const connector = await launchBerth(["connect", ...args], {
    ...settings,
    BERTH_URL: url,
    BERTH_CONNECTOR_TOKEN: token,
  });
  const connections = () => connector.output().split("Connected to").length - 1;
  await eventually(() => connections() > 0 || connector.child.exitCode !== null, { timeoutMs: 120_000 });
  if (connections() === 0) throw new Error(`The connector exited:\n${connector.output()}`);
  return { ...connector, connections };
}

/** Writes a module's file into a folder of its own. */
export async function moduleFile(source: string, name = "agent.mjs") {
  const path = join(tempDir(), name);
  await writeFile(path, source);
  return path;
}

export const presenceOf = ({ id: tokenId, agentId }: { id: string; agentId: string }): Presence => ({
  id: randomUUID(),
  connectionId: randomUUID(),
  tokenId,
  agentId,
  state: "away",
  host: "laptop",
  source: "agent.ts",
  codeVersion: "0123456789ab",
  loadError: null,
  turns: 1,
  runningTurns: 0,
});

/** A module as a program in this very process, so that a test can hold it at any line. */
export function programOf(module: Partial<AgentModule>, version = "test", file?: string): Program {
  const whole = { description: "", run() {}, ...module } as AgentModule;
  return {
    code: { kind: "module", source: "inline", version, profile: profileOfModule(whole) },
    files: [],
    start: (start, listener) => startModule(whole, start, listener, file),
    retire() {},
  };
}

/** A network between a connector and Berth, which the test can cut, or point at another replica. */
export async function startLine(berthUrl: string | (() => string)) {
  const sockets = new Set<Socket>();
  let target: typeof berthUrl | undefined = berthUrl;
  let connections = 0;
  const server = createServer({ noDelay: true }, (client) => {
    if (!target) return client.resetAndDestroy();
    const { port } = new URL(typeof target === "string" ? target : target());
    connections++;
    const upstream = connect({ port: Number(port), host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.on("error", () => {}).on("close", () => sockets.delete(from) && to.end());
      from.pipe(to);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => sockets.forEach((socket) => socket.destroy());
  onCleanUp(() => {
    server.close();
    cut();
  });
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    cut,
    connections: () => connections,
    /** Where new connections go. With nothing, they are refused. */
    leadTo: (url?: string) => void (target = url),
    /** Nothing more passes on the open connections, and neither end is told. */
    silence: () => sockets.forEach((socket) => socket.unpipe().resume()),
  };
}

/** The connector of `berth connect`, in this process. It resolves once Berth has taken it in. */
export async function startConnector(url: string, token: string, program: Program, turns = 10) {
  const events: string[] = [];
  const connector = new Connector(
    { urls: socketUrls(url), token, turns, report: (event) => events.push(event) },
    program,
  );
  const ended = connector.run().catch((error) => error);
  onCleanUp(() => connector.hangUp());
  const connections = () => events.filter((event) => event === "connected").length;
  await eventually(() => connections() > 0);
  return { connections, ended, use: (next: Program) => connector.use(next), leave: () => connector.leave() };
}
