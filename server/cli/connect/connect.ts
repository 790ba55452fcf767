/** `berth connect`: does one agent's work, from wherever it is run. */
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { httpUrl } from "@/lib/contracts/fields";
import { isLoopbackHost } from "../../core/addresses";
import { describeError, OperatorError } from "../../core/errors";
import { maskTokens, tokenPrefixes } from "../../core/secrets";
import { maxTurns } from "../../runtimes/connected/protocol";
import { stopSignal } from "../exit";
import { note, type OutputOptions } from "../output";
import { unquoted, withScheme } from "../typed-settings";
import { Connector, type ConnectorOptions } from "./connector";
import { socketUrls } from "./dial";
import type { Program } from "./program";
import { watch } from "./watch";

function readSettings(typedTurns: string) {
  const token = unquoted(process.env.BERTH_CONNECTOR_TOKEN).replace(/^Bearer +/i, "");
  if (!token.startsWith(tokenPrefixes.connector) || !/^\w+$/.test(token)) {
    const problem = token ? `must start with ${tokenPrefixes.connector}, and be whole` : "must be set";
    throw new OperatorError(
      `BERTH_CONNECTOR_TOKEN ${problem}. Make one on the agent's page in the dashboard.`,
    );
  }
  const turns = Number(typedTurns);
  if (!Number.isInteger(turns) || turns < 1 || turns > maxTurns)
    throw new OperatorError(`--turns must be a whole number from 1 to ${maxTurns}.`);
  return { token, turns, urls: socketUrls(unquoted(process.env.BERTH_URL) || "127.0.0.1:3000") };
}

/** `localhost:8000` is a server, unless a file has that name. */
function serverUrlOf(target: string): string | undefined {
  if (existsSync(target) || !/^(https?:\/\/|[^/\\]+:\d+(\/|$))/i.test(target)) return undefined;
  const { data, error } = httpUrl.safeParse(withScheme(target));
  if (data) return data;
  throw new OperatorError(`The A2A server's URL is not valid: ${error?.issues[0]?.message}.`);
}

/** Each in a chunk of its own, since a connector needs only one. */
async function load(target: string): Promise<Program> {
  const url = serverUrlOf(target);
  return url
    ? (await import("./local-server")).findLocalServer(url)
    : (await import("./module-file")).loadModuleFile(target);
}

/** A server that is still starting is waited for, and so is a file that is being watched. */
async function loadFirst(
  target: string,
  waits: boolean,
  report: ConnectorOptions["report"],
): Promise<Program> {
  for (let lastProblem; ; await sleep(1000)) {
    try {
      return await load(target);
    } catch (error) {
      const problem = `${target} cannot be loaded: ${describeError(error)}`;
      if (!waits) throw new OperatorError(problem);
      if (problem !== lastProblem) report("not-loaded", `${problem}\nWaiting for it.`);
      lastProblem = problem;
    }
  }
}

export async function connect(
  given: string,
  options: OutputOptions & { watch?: boolean; turns: string },
): Promise<void> {
  const target = given.trim();
  const settings = readSettings(options.turns);
  const report = (event: string, text: string) =>
    options.json ? console.log(JSON.stringify({ event, message: maskTokens(text) })) : note(maskTokens(text));
  if (
    settings.urls
      .map((url) => new URL(url))
      .some((url) => url.protocol === "ws:" && !isLoopbackHost(url.hostname))
  )
    report(
      "warning",
      "BERTH_URL has no TLS, so the token and callers' messages cross the network in the clear.",
    );

  const waits = !!serverUrlOf(target) || (!!options.watch && existsSync(target));
  const program = await loadFirst(target, waits, report);
  const connector = new Connector({ ...settings, report }, program);
  void stopSignal().then(() => connector.leave());
  if (options.watch) void watch(connector, program, () => load(target), report);
  await connector.run();
  report("stopped", "The connector has stopped.");
}
