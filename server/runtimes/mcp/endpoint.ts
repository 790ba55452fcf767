/** HTTP to one MCP server: its credentials, and its refusals in words that say what to change. */
import type { FetchLike } from "@modelcontextprotocol/client";
import { authOf, headersOf } from "../../agents/mcp-servers";
import type { Core } from "../../core/core";
import { BerthError } from "../../core/errors";
import { mcpTokens, type Challenge } from "./oauth";

export interface McpServerRow {
  name: string;
  url: string;
  sealedHeaders: string | null;
  sealedAuth: string | null;
  trusted: boolean;
}

/** Each request has a shorter limit of its own, but the old transport has one stream for a whole step. */
const streamMs = 24 * 3_600_000;

function redirection(from: URL, status: number, location: string) {
  const to = new URL(location, from);
  // A server behind a proxy that ends TLS believes that it speaks plain HTTP.
  if (from.protocol === "https:" && to.host === from.host) to.protocol = from.protocol;
  return `It redirects to ${to.href} (HTTP ${status}), and Berth follows no redirect. Save that URL instead.`;
}

function advice(challenge: Challenge, given: "token" | "headers" | "nothing") {
  if (challenge.error === "insufficient_scope")
    return `It wants a token with ${challenge.scope ? `the scope ${challenge.scope}` : "a wider scope"}.`;
  if (given === "token") return "It refuses a new access token. Check the client's scope and audience.";
  const scope = challenge.scope ? `, with the scope ${challenge.scope}` : "";
  const wish = challenge.resourceMetadataUrl
    ? `It wants OAuth${scope}: give it a client ID and secret, or a token in an Authorization header.`
    : "It wants credentials: give it a header that carries them, or an OAuth client ID and secret.";
  return given === "headers" ? `It refuses the stored headers. ${wish}` : wish;
}

export function endpointOf({ config, secrets, outbound }: Core, row: McpServerRow) {
  const stored = headersOf(secrets, row);
  const auth = authOf(secrets, row);
  const tokens = auth && mcpTokens(outbound, row, auth);
  const credentials = new Set(Object.values(stored).map((value) => value.replace(/^(Bearer|Basic) /i, "")));
  const guarded = outbound.fetcher({
    trustedUrls: row.trusted ? [row.url] : [],
    timeoutMs: streamMs,
    maxBytes: config.BERTH_MAX_OUTPUT_BYTES,
  });

  function send(url: string | URL, init: RequestInit | undefined, token: string | undefined) {
    const headers = new Headers({ ...stored, ...endpoint.callHeaders });
    new Headers(init?.headers).forEach((value, name) => headers.set(name, value));
    if (token) {
      credentials.add(token);
      headers.set("authorization", `Bearer ${token}`);
    }
    return guarded(url, { ...init, headers: [...headers] });
  }

  const fetch: FetchLike = async (url, init) => {
    const { extractWWWAuthenticateParams: challengeOf } = await import("@modelcontextprotocol/client");
    const isRefusal = (response: Response) =>
      response.status === 401 ||
      (response.status === 403 && challengeOf(response).error === "insufficient_scope");

    const token = await tokens?.current();
    let response = await send(url, init, token);
    if (tokens && isRefusal(response)) {
      // A refused call has not run, so it may be sent again.
      await response.body?.cancel();
      response = await send(url, init, await tokens.renew(token, challengeOf(response)));
    }

    const { status, headers } = response;
    const location = status >= 300 && status < 400 && headers.get("location");
    if (!location && !isRefusal(response)) return response;
    const said = [headers.get("www-authenticate"), (await response.text()).trim()].filter(Boolean).join("; ");
    if (location) throw new BerthError("upstream", redirection(new URL(url), status, location));
    const given = tokens ? "token" : credentials.size > 0 ? "headers" : "nothing";
    const answer = `It answered HTTP ${status}${said && `: ${said}`}`;
    throw new BerthError("upstream", `${advice(challengeOf(response), given)} ${answer}`);
  };

  const endpoint = {
    url: row.url,
    fetch,
    /** All that has been sent as a credential, which no error may repeat. */
    credentials,
    /** The old transport has no headers for one call. Calls are made in turn, so these are the current one's. */
    callHeaders: {} as Record<string, string>,
  };
  return endpoint;
}

export type Endpoint = ReturnType<typeof endpointOf>;
