import { sendJson, startHttpServer } from "./http-server";
import { startMcpServer } from "./mcp-server";
import { startTokenServer } from "./token-server";

/**
 * An MCP server behind OAuth, whose metadata leads to an authorization server at another origin. `metadata`
 * is laid over the server's, and a call needs `callScope` where that is given.
 */
export async function startOAuthMcpServer({
  speaks = "streamable",
  metadata = {},
  callScope = "",
  expiresIn = 3600,
} = {}) {
  const tokens = await startTokenServer({ expiresIn });
  /** The headers of each request for the authorization server's metadata. */
  const lookups = [];
  const issuer = await startHttpServer(({ headers }, response) => {
    lookups.push(headers);
    sendJson(response, {
      issuer: issuer.url,
      token_endpoint: tokens.auth.tokenUrl,
      grant_types_supported: ["client_credentials"],
    });
  });

  function front({ url, headers }, response, body) {
    if (url.includes("/.well-known/oauth-protected-resource"))
      return sendJson(response, { resource: mcp.url, authorization_servers: [issuer.url], ...metadata });
    const where = `resource_metadata="${new URL("/.well-known/oauth-protected-resource/mcp", mcp.url)}"`;
    const refuse = (status, error, scope) =>
      sendJson(response, { error }, status, {
        "www-authenticate": `Bearer error="${error}", scope="${scope}", ${where}`,
      });
    if (!tokens.accepts(headers.authorization)) return refuse(401, "invalid_token", "tools:read");
    if (callScope && body?.method === "tools/call" && !tokens.granted.at(-1).scope.includes(callScope))
      refuse(403, "insufficient_scope", callScope);
  }

  const mcp = await startMcpServer({ speaks, front });
  const { tokenUrl: _, ...client } = tokens.auth;
  return { ...mcp, tokens, lookups, client };
}
