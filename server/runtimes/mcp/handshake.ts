/** Finds the revision and the transport that a server speaks, by trying each. */
import { aborted } from "node:util";
import type { Client, FetchLike } from "@modelcontextprotocol/client";
import { LRUCache } from "lru-cache";
import { refusalIn } from "./failure";
import type { Endpoint } from "./endpoint";

/** The revision 2026-07-28; earlier ones over streamable HTTP; and the first, over HTTP with SSE. */
type Way = "stateless" | "streamable" | "sse";

/** Each step connects anew, and need not ask an older server for the newer ways every time. */
const knownWays = new LRUCache<string, Way>({ max: 1000, ttl: 600_000 });

/** Some older servers never answer a method that they do not know. */
const probeMs = 10_000;

/**
 * The client forgets its place if a stream that it has resumed closes again before any event, and would then
 * wait for an answer on the wrong stream. So such a stream starts with an event that only marks the place.
 */
const keepingPlace =
  (fetch: FetchLike): FetchLike =>
  async (url, init) => {
    const response = await fetch(url, init);
    const place = new Headers(init?.headers).get("last-event-id");
    if (!place || !response.ok || !response.body) return response;
    const mark = Buffer.from(`id: ${place}\nevent: resumed\ndata: -\n\n`);
    const marked = new TransformStream({ start: (stream) => stream.enqueue(mark) });
    return new Response(response.body.pipeThrough(marked), response);
  };

async function connectBy(way: Way, { url, fetch }: Endpoint, signal: AbortSignal): Promise<Client> {
  const sdk = await import("@modelcontextprotocol/client");
  signal.throwIfAborted();
  const transport =
    way === "sse"
      ? new sdk.SSEClientTransport(new URL(url), { fetch })
      : new sdk.StreamableHTTPClientTransport(new URL(url), { fetch: keepingPlace(fetch) });
  // It declares no capability: nobody is there to fill in a form, and sampling would spend the owner's money.
  const client = new sdk.Client(
    { name: "berth", version: "1.0.0" },
    {
      versionNegotiation: {
        mode: way === "stateless" ? { pin: "2026-07-28" } : "legacy",
        probe: { timeoutMs: probeMs },
      },
      listMaxPages: 500,
      // Its default is the console, where only Berth's own log belongs.
      logger: {},
    },
  );
  try {
    // Neither the probe nor the opening of an SSE stream heeds a signal.
    await Promise.race([client.connect(transport), aborted(signal, client)]);
    signal.throwIfAborted();
    return client;
  } catch (error) {
    await transport.close();
    throw error;
  }
}

export async function handshake(endpoint: Endpoint, signal: AbortSignal): Promise<Client> {
  const { SdkError, SdkErrorCode, SdkHttpError, SseError } = await import("@modelcontextprotocol/client");
  const known = knownWays.get(endpoint.url);
  const ways = [...new Set<Way>([known ?? "stateless", "stateless", "streamable"])];
  let failure: unknown;

  for (const way of ways) {
    try {
      const client = await connectBy(way, endpoint, signal);
      if (way !== known) knownWays.set(endpoint.url, way);
      return client;
    } catch (error) {
      if (signal.aborted || refusalIn(error)) throw error;
      // What a server says to `initialize` tells the most, unless its SSE stream failed for more than a status.
      if (way === "streamable" || (way === "sse" && !(error instanceof SseError && error.code)))
        failure = error;

      const code = error instanceof SdkError && error.code;
      const takesNoPost =
        code === SdkErrorCode.ClientHttpUnexpectedContent ||
        (error instanceof SdkHttpError && error.status < 500);
      if (way === "streamable" && takesNoPost && !ways.includes("sse")) ways.push("sse");
      // The server may only have been waking up.
      if (way === "stateless" && code === SdkErrorCode.RequestTimeout) ways.push(way);
    }
  }
  throw failure;
}
