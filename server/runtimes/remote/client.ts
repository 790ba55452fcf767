import { withDeadline } from "../../core/deadline";
import { hashToken } from "../../core/secrets";
import { versions, type RemoteInterface, type Version } from "./choose-interface";
import type { Connection, Exchange } from "./connection";
import { readUpdate, type Update } from "./read-update";
import { requestsFor, type Delivery, type Outgoing } from "./requests";

const cancelMs = 10_000;
/** Some servers give no history unless they are asked for a length of it. */
const wholeHistory = 100_000;

/** A2A with one remote agent. `headersFor` gives what goes with each request: identity and trace. */
export function createClient(
  connection: Connection,
  remote: RemoteInterface,
  headersFor: () => Promise<Record<string, string>> = async () => ({}),
) {
  const prepare = async (request: Omit<Exchange, "signal">, signal: AbortSignal): Promise<Exchange> => ({
    ...request,
    headers: { ...request.headers, ...(await headersFor()) },
    signal,
  });
  const ask = (request: Omit<Exchange, "signal">, ms: number, signal?: AbortSignal) =>
    withDeadline(ms, signal, async (deadline) => connection.request(await prepare(request, deadline)));

  return {
    problem: connection.problem,
    mask: connection.mask,
    endpoint: hashToken(remote.url).slice(0, 12),
    streaming: remote.streaming,
    /** What the Card declares, then the others, since Cards are often wrong. One that is silent is from before 1.0. */
    versions:
      remote.binding === "JSONRPC"
        ? [...new Set<Version>([remote.version ?? "0.3", ...versions.toReversed()])]
        : (["1.0"] satisfies Version[]),

    async *send(
      version: Version,
      message: Outgoing,
      delivery: Delivery,
      signal: AbortSignal,
    ): AsyncGenerator<Update, void> {
      const request = await prepare(requestsFor(remote, version).send(message, delivery), signal);
      for await (const result of connection.exchange(request)) yield readUpdate(result);
    },
    async get(
      { version, taskId }: { version: Version; taskId: string },
      { withinMs, withHistory }: { withinMs: number; withHistory?: boolean },
      signal?: AbortSignal,
    ): Promise<Update> {
      const request = requestsFor(remote, version).get(taskId, withHistory ? wholeHistory : undefined);
      return readUpdate(await ask(request, withinMs, signal));
    },
    async cancel(version: Version, taskId: string): Promise<void> {
      await ask(requestsFor(remote, version).cancel(taskId), cancelMs);
    },
  };
}

export type Client = ReturnType<typeof createClient>;
