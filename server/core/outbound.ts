import { promises as dns } from "node:dns";
import type { IncomingHttpHeaders } from "node:http";
import type { LookupFunction } from "node:net";
import {
  Agent,
  buildConnector,
  errors,
  request as undiciRequest,
  fetch as undiciFetch,
  type RequestInit as UndiciInit,
} from "undici";
import { mayConnect, withoutBrackets } from "./addresses";
import type { Config } from "./config";
import { startDeadline } from "./deadline";
import { BerthError, describeError } from "./errors";

export interface OutboundRules {
  /** URLs that the admin saved. Their origins, and no others, may be loopback or private. */
  trustedUrls?: readonly string[];
  /** For the whole exchange, body included. */
  timeoutMs: number;
  /** Of the response body, once decompressed. */
  maxBytes: number;
}

export type Post = (
  url: string | URL,
  request: { headers: Record<string, string>; json: object; signal: AbortSignal },
) => Promise<{ status: number; headers: IncomingHttpHeaders; body: AsyncIterable<Buffer> }>;

/** The one way out of Berth. It checks the address that it really connects to, and follows no redirect. */
export interface Outbound {
  fetcher(rules: OutboundRules): typeof fetch;
  /** Far lighter than `fetch`. It asks for no compression, and the reply's body must be read. */
  poster(rules: OutboundRules): Post;
  /** Throws what a request to the URL would throw for its address, without connecting. */
  check(url: string, rules?: Pick<OutboundRules, "trustedUrls">): Promise<void>;
  close(): Promise<void>;
}

const isTrusted = (url: URL, trustedUrls: readonly string[] = []) =>
  trustedUrls.some((trusted) => new URL(trusted).origin === url.origin);

export class ReplyTooLarge extends BerthError {
  constructor(maxBytes: number) {
    super("upstream", `The reply is larger than ${maxBytes} bytes.`);
  }
}

/** No answer to a post began to come. */
export class Unreachable extends Error {}

const postHeaders = {
  "content-type": "application/json",
  "accept-encoding": "identity",
  "user-agent": "berth",
};

async function* limitChunks(body: AsyncIterable<Buffer>, maxBytes: number, onEnd: () => void) {
  let received = 0;
  try {
    for await (const chunk of body) {
      if ((received += chunk.length) > maxBytes) throw new ReplyTooLarge(maxBytes);
      yield chunk;
    }
  } finally {
    onEnd();
  }
}

function limitBody(response: Response, maxBytes: number, onEnd: () => void): Response {
  if (!response.body) onEnd();
  let received = 0;
  const meter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      received += chunk.length;
      if (received > maxBytes) throw new ReplyTooLarge(maxBytes);
      controller.enqueue(chunk);
    },
  });
  // Also when the body is dropped half read. Its reader is the one to hear of an error.
  response.body?.pipeTo(meter.writable).then(onEnd, onEnd);
  return new Response(response.body && meter.readable, response);
}

export function createOutbound(config: Pick<Config, "BERTH_ALLOW_NETWORKS">): Outbound {
  async function allowedAddresses(host: string, trusted: boolean) {
    const found = await dns.lookup(withoutBrackets(host), { all: true });
    const allowed = found.filter(({ address }) =>
      mayConnect(address, { allowed: config.BERTH_ALLOW_NETWORKS, trusted }),
    );
    if (allowed.length > 0) return allowed;
    throw new BerthError(
      "forbidden",
      `${host} is not a public address. The operator can allow it with BERTH_ALLOW_NETWORKS.`,
    );
  }

  function createAgent(trusted: boolean): Agent {
    const lookup: LookupFunction = (host, _options, done) =>
      void allowedAddresses(host, trusted).then(
        (addresses) => done(null, addresses),
        (error) => done(error, []),
      );
    const connect = buildConnector({ lookup, autoSelectFamily: true });
    return new Agent({
      // Each request has its own deadline, and a model may think for longer than undici's defaults allow.
      headersTimeout: 0,
      bodyTimeout: 0,
      // Node skips `lookup` for an IP literal, so the host is checked here as well.
      connect: (options, done) =>
        void allowedAddresses(options.hostname, trusted).then(
          () => connect(options, done),
          (error) => done(error, null),
        ),
    });
  }

  // Two pools, so that a connection opened for a trusted origin is never used for anyone else.
  const agents = { trusted: createAgent(true), guarded: createAgent(false) };

  function agentFor(url: URL, { trustedUrls }: OutboundRules): Agent {
    if (!/^https?:$/.test(url.protocol))
      throw new BerthError("forbidden", "Only http and https URLs can be fetched.");
    return isTrusted(url, trustedUrls) ? agents.trusted : agents.guarded;
  }

  return {
    fetcher: (rules) => async (input, init) => {
      const url = new URL(input instanceof Request ? input.url : input);
      const dispatcher = agentFor(url, rules);
      const request = input instanceof Request ? await spread(input, init) : init;
      const deadline = startDeadline(rules.timeoutMs, request?.signal);
      const response = await undiciFetch(url, {
        ...(request as UndiciInit),
        redirect: "manual",
        signal: deadline.signal,
        dispatcher,
      }).catch((error: Error) => {
        deadline.clear();
        throw error.cause instanceof BerthError ? error.cause : error;
      });
      return limitBody(response as unknown as Response, rules.maxBytes, deadline.clear);
    },
    poster:
      (rules) =>
      async (given, { headers, json, signal }) => {
        const url = new URL(given);
        const dispatcher = agentFor(url, rules);
        const deadline = startDeadline(rules.timeoutMs, signal);
        const reply = await undiciRequest(url, {
          method: "POST",
          headers: { ...postHeaders, ...headers },
          body: JSON.stringify(json),
          signal: deadline.signal,
          dispatcher,
        }).catch((error: unknown) => {
          deadline.clear();
          const isOurs = error instanceof BerthError || error instanceof errors.InvalidArgumentError;
          throw isOurs || deadline.signal.aborted
            ? error
            : new Unreachable(`Cannot connect: ${describeError(error)}`);
        });
        const body = limitChunks(reply.body, rules.maxBytes, deadline.clear);
        return { status: reply.statusCode, headers: reply.headers, body };
      },
    async check(url, rules) {
      const parsed = new URL(url);
      await allowedAddresses(parsed.hostname, isTrusted(parsed, rules?.trustedUrls));
    },
    async close() {
      await Promise.all([agents.trusted.destroy(), agents.guarded.destroy()]);
    },
  };
}

/** undici's fetch does not recognise Node's own Request class. */
async function spread(input: Request, init?: RequestInit): Promise<RequestInit> {
  const request = new Request(input, init);
  const { method, headers, signal } = request;
  return { method, headers: [...headers], signal, body: request.body && (await request.arrayBuffer()) };
}
