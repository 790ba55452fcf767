/** Finds out how an MCP server wants its access token to be asked for. */
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { httpUrl } from "@/lib/contracts/fields";
import type { McpAuth } from "@/lib/contracts/mcp-servers";
import { tryParseJson } from "@/lib/json";
import type { SavedAuth } from "../../agents/mcp-servers";
import { BerthError, describeError } from "../../core/errors";
import type { Outbound } from "../../core/outbound";
import { hashToken } from "../../core/secrets";
import { accessTokens, type AccessTokens } from "../client-credentials";

/** What a server's WWW-Authenticate header says. */
export interface Challenge {
  resourceMetadataUrl?: URL;
  scope?: string;
  error?: string;
}

interface Server {
  url: string;
  trusted: boolean;
}

interface Discovery {
  tokenUrl: string;
  resource?: string;
  scope?: string;
}

/** Kept across steps, so that only the first has to be refused in order to learn them. */
const discoveries = new LRUCache<string, Discovery>({ max: 1000, ttl: 3_600_000 });

const notFound = (why: string) =>
  new BerthError("upstream", `Its token URL could not be discovered, so give it as tokenUrl. ${why}`);

/** The official client also wants an authorization endpoint, which a server for machines alone need not have. */
const issuerMetadata = z.object({ issuer: z.string(), token_endpoint: httpUrl });

async function tokenUrlOf(issuer: string, fetch: typeof globalThis.fetch) {
  const { buildDiscoveryUrls } = await import("@modelcontextprotocol/client");
  const plain = (url: string) => url.replace(/\/$/, "");
  for (const { url } of buildDiscoveryUrls(issuer)) {
    const response = await fetch(url, { headers: { accept: "application/json" } });
    const found = issuerMetadata.safeParse(tryParseJson(await response.text())).data;
    if (found && plain(found.issuer) === plain(issuer)) return found.token_endpoint;
  }
}

async function discover(outbound: Outbound, server: Server, auth: McpAuth, challenge: Challenge) {
  const sdk = await import("@modelcontextprotocol/client");
  const { url } = server;
  // The server names these URLs, so the admin's trust covers none outside its own origin.
  const trustedUrls = server.trusted ? [url] : [];
  const fetchFn = outbound.fetcher({ trustedUrls, timeoutMs: 10_000, maxBytes: 1_000_000 });

  const metadata = await sdk
    .discoverOAuthProtectedResourceMetadata(url, challenge, fetchFn)
    .catch(() => undefined);
  const resource = metadata?.resource;
  const isOwn =
    !resource || sdk.checkResourceAllowed({ requestedResource: url, configuredResource: resource });
  if (auth.tokenUrl)
    return { tokenUrl: auth.tokenUrl, resource: isOwn ? resource : url, scope: challenge.scope };
  // Or a server could collect tokens that are meant for another.
  if (!isOwn) throw notFound(`Its metadata describes another server, ${resource}.`);

  // Before it had metadata of its own, a server was its own authorization server.
  const issuer = metadata?.authorization_servers?.[0] ?? new URL(url).origin;
  const tokenUrl = await tokenUrlOf(issuer, fetchFn).catch((error) => {
    throw notFound(`The metadata of ${issuer} could not be read: ${describeError(error)}`);
  });
  if (!tokenUrl) throw notFound(`${issuer} publishes no OAuth metadata of its own.`);
  if (new URL(url).protocol === "https:" && new URL(tokenUrl).protocol !== "https:")
    throw notFound(`It names ${tokenUrl}, which would get the secret unencrypted.`);
  return { tokenUrl, resource, scope: challenge.scope ?? metadata?.scopes_supported?.join(" ") };
}

export function mcpTokens(outbound: Outbound, server: Server, auth: SavedAuth) {
  const key = hashToken(JSON.stringify([server.url, server.trusted, auth]));

  function tokensOf(found: Discovery): AccessTokens {
    const isOwnOrigin = new URL(found.tokenUrl).origin === new URL(server.url).origin;
    const trusted = auth.tokenUrl ? auth.trusted : server.trusted && isOwnOrigin;
    return accessTokens(outbound, { ...auth, ...found, scope: auth.scope || found.scope }, trusted);
  }

  /** Only what gets a token is kept: a scope that one tool wants and the client lacks must not stop the rest. */
  async function tokenBy(found: Discovery): Promise<string> {
    const token = await tokensOf(found)
      .get()
      .catch((error) => {
        discoveries.delete(key);
        throw error;
      });
    if (discoveries.get(key) !== found) discoveries.set(key, found);
    return token;
  }

  return {
    /** Nothing while it is unknown where tokens come from: the server's refusal will say. */
    async current(): Promise<string | undefined> {
      const found =
        discoveries.get(key) ?? (auth.tokenUrl ? await discover(outbound, server, auth, {}) : undefined);
      return found && tokenBy(found);
    },
    /** A token that meets the challenge with which the server refused this one. */
    async renew(refused: string | undefined, challenge: Challenge): Promise<string> {
      const { computeScopeUnion } = await import("@modelcontextprotocol/client");
      const before = discoveries.get(key);
      if (before && refused) tokensOf(before).drop(refused);
      const scope = computeScopeUnion(before?.scope, challenge.scope);
      return tokenBy(await discover(outbound, server, auth, { ...challenge, scope }));
    },
  };
}
