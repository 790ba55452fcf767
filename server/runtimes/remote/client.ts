import { versions, type RemoteInterface, type Version } from "./choose-interface";
import type { Connection, Exchange } from "./connection";
import { readUpdate, type Update } from "./read-update";
import { requestsFor, type Delivery, type Outgoing } from "./requests";

const pollMs = 60_000;
const cancelMs = 10_000;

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

  return {
    problem: connection.problem,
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
    async get(version: Version, taskId: string, signal: AbortSignal): Promise<Update> {
      const deadline = AbortSignal.any([signal, AbortSignal.timeout(pollMs)]);
      return readUpdate(
        await connection.request(await prepare(requestsFor(remote, version).get(taskId), deadline)),
      );
    },
    async cancel(version: Version, taskId: string): Promise<void> {
      const request = requestsFor(remote, version).cancel(taskId);
      await connection.request(await prepare(request, AbortSignal.timeout(cancelMs)));
    },
  };
}

export type Client = ReturnType<typeof createClient>;
