/** An A2A server as a connector's program. Berth's own client for remote agents runs here, as if it were a module. */
import { hash } from "node:crypto";
import { createOutbound, type Outbound } from "../../core/outbound";
import { settings } from "../../core/settings";
import { localServer } from "../../runtimes/connected/protocol";
import { runModule } from "../../runtimes/module/run-module";
import type { Turn } from "../../runtimes/module/turn";
import { chooseInterface } from "../../runtimes/remote/choose-interface";
import { createClient, type Client } from "../../runtimes/remote/client";
import { connect } from "../../runtimes/remote/connection";
import { findCard } from "../../runtimes/remote/find-card";
import { profileOfCard } from "../../runtimes/remote/inspect-remote";
import { isProblem } from "../../runtimes/remote/remote-error";
import { remoteStep } from "../../runtimes/remote/remote-step";
import type { RemoteTask } from "../../runtimes/remote/remote-task";
import { waits } from "../../runtimes/remote/step";
import { pump, type Ask, type Program } from "./program";

/** Berth enforces its own limits. These only bound what this process reads. */
const config = { ...settings.parse({}), BERTH_MAX_RUN_SECONDS: 2_000_000, BERTH_MAX_OUTPUT_BYTES: 2 ** 26 };
const outbound = createOutbound(config);

/** Sends every request to the one origin. A Card often names the address that its server has for itself, as in a container. */
const confinedTo = (origin: string): Outbound => ({
  ...outbound,
  fetcher: (rules) => (url, init) => {
    const { pathname, search } = new URL(String(url));
    return outbound.fetcher(rules)(origin + pathname + search, init);
  },
});

/** The server is given a caller's file as bytes, since it would fetch a URL from inside this network. */
const withFilesFetched = (client: Client, ask: Ask): Client => ({
  ...client,
  async *send(version, message, ...rest) {
    const parts = [];
    for (const part of message.parts)
      parts.push(
        part.url === undefined
          ? part
          : { metadata: part.metadata, ...(await ask({ method: "fetchFile", file: part })) },
      );
    yield* client.send(version, { ...message, parts }, ...rest);
  },
});

/** Throws if the server shows no Card. */
export async function findLocalServer(url: string): Promise<Program> {
  const { origin, pathname } = new URL(url);
  const connection = connect({ config, outbound: confinedTo(origin) }, { url, trusted: true });
  const found = await findCard(connection);
  const remote = chooseInterface(found, connection.target);
  const profile = profileOfCard(found.card);

  async function* relay(turn: Turn, ask: Ask) {
    const { signal } = turn;
    // The last request of a turn that was stopped is its cancel, which must still go out.
    const headers = () => ask({ method: "headers" }).catch(() => ({}));
    const client = withFilesFetched(createClient(connection, remote, headers), ask);
    const limits = { ...waits, progressBytes: 2 ** 20 };
    const input = { ...turn, agent: { spec: { inputModes: profile.inputModes } } };
    try {
      for await (const event of remoteStep({ client, remote: localServer, input, signal, limits }))
        yield event.type === "complete" && !event.reply?.length ? { type: event.type } : event;
    } catch (error) {
      if (!isProblem(error, "unsupported-content")) throw error;
      yield { type: "reject" as const, reason: "The agent does not take this type of content." };
    }
  }

  return {
    code: {
      kind: "server",
      source: (origin + pathname).slice(0, 200),
      version: hash("sha256", JSON.stringify(found.card)).slice(0, 12),
      profile,
    },
    files: [],
    start: (start, { hear }) =>
      pump(
        (signal, ask) => runModule({ description: "", run: (turn) => relay(turn, ask) }, start, signal),
        hear,
      ),
    abandon(remoteTask) {
      const { version, taskId } = remoteTask as RemoteTask & { taskId: string };
      return createClient(connection, remote).cancel(version, taskId);
    },
    retire() {},
  };
}
