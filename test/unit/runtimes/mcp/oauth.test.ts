import { expect, test } from "vitest";
import { eventually } from "@/test/support/eventually";
import { sendJson, startHttpServer } from "@/test/support/http-server";
import { startOAuthMcpServer } from "@/test/support/mcp-oauth";
import { mcpTransports, startMcpServer } from "@/test/support/mcp-server";
import { openSession } from "@/test/support/mcp-session";
import { startTokenServer } from "@/test/support/token-server";

const three = { output: "3", isError: false };
const add = (session) => session.call("add", { a: 1, b: 2 });

test.each(mcpTransports)(
  "over %s, the token URL is discovered, and one token serves every step",
  async (speaks) => {
    const mcp = await startOAuthMcpServer({ speaks });
    const given = { auth: mcp.client, headers: { "X-Tenant": "acme" } };
    expect(await add(await openSession(mcp, given))).toEqual(three);
    expect(await add(await openSession(mcp, given))).toEqual(three);

    expect(mcp.tokens.granted).toEqual([
      { grant_type: "client_credentials", scope: "tools:read", resource: mcp.url },
    ]);
    expect(mcp.calls[0].headers["x-tenant"]).toBe("acme");
    expect(mcp.lookups.map((headers) => [headers["x-tenant"], headers.authorization])).toEqual([
      [undefined, undefined],
    ]);
  },
);

test("a given token URL and scope are used, even where the server would let a stranger in", async () => {
  const [mcp, tokens] = await Promise.all([startMcpServer(), startTokenServer()]);
  await add(await openSession(mcp, { auth: { ...tokens.auth, scope: "mine" } }));
  expect(tokens.granted).toEqual([{ grant_type: "client_credentials", scope: "mine" }]);
  expect(tokens.accepts(mcp.calls[0].headers.authorization)).toBe(true);
});

test("a revoked token is replaced, and the call runs once", async () => {
  const mcp = await startOAuthMcpServer({ speaks: "2026-07-28" });
  const session = await openSession(mcp, { auth: mcp.client });
  mcp.tokens.valid.clear();
  expect(await add(session)).toEqual(three);
  expect([mcp.tokens.granted.length, mcp.calls.length]).toEqual([2, 1]);
});

test("a token is replaced when it expires, before the server refuses it", async () => {
  const mcp = await startOAuthMcpServer({ expiresIn: 0.2 });
  const session = await openSession(mcp, { auth: mcp.client });
  await eventually(async () => {
    await add(session);
    return mcp.calls.at(-1).headers.authorization !== mcp.calls[0].headers.authorization;
  });
  expect(mcp.lookups).toHaveLength(1);
});

test("a call that needs a wider scope gets it, unless the owner has set the scope", async () => {
  const mcp = await startOAuthMcpServer({ callScope: "tools:write" });
  expect(await add(await openSession(mcp, { auth: mcp.client }))).toEqual(three);
  expect(mcp.tokens.granted.map(({ scope }) => scope)).toEqual(["tools:read", "tools:read tools:write"]);

  const narrow = await openSession(mcp, { auth: { ...mcp.client, scope: "narrow" } });
  expect((await add(narrow)).output).toContain("It wants a token with the scope tools:write.");
});

test("a wrong secret is named as the cause, and not repeated", async () => {
  const mcp = await startOAuthMcpServer();
  await expect(openSession(mcp, { auth: { ...mcp.client, clientSecret: "guess" } })).rejects.toThrow(
    /No access token came from .* invalid_client: Not \*\*\*$/,
  );
});

test("what was discovered is not kept if it got no token", async () => {
  const mcp = await startOAuthMcpServer();
  const auth = { ...mcp.client, clientSecret: "guess" };
  await expect(openSession(mcp, { auth })).rejects.toThrow("invalid_client");
  await expect(openSession(mcp, { auth })).rejects.toThrow("invalid_client");
  expect(mcp.lookups).toHaveLength(2);
});

test("a server that refuses every token is asked twice, and its token is not repeated", async () => {
  const [mcp, tokens] = await Promise.all([startMcpServer({ token: "other" }), startTokenServer()]);
  await expect(openSession(mcp, { auth: tokens.auth })).rejects.toThrow(
    /It refuses a new access token.*Not allowed: Bearer \*\*\*/,
  );
  expect(mcp.methods).toHaveLength(2);
});

test("a server whose metadata is another's gets no token", async () => {
  const other = await startMcpServer();
  const mcp = await startOAuthMcpServer({ metadata: { resource: other.url } });
  await expect(openSession(mcp, { auth: mcp.client })).rejects.toThrow("describes another server");
  expect(mcp.tokens.granted).toEqual([]);
});

test("an authorization server whose metadata names another issuer gets no secret", async () => {
  const tokens = await startTokenServer();
  const issuer = await startHttpServer((_, response) =>
    sendJson(response, { issuer: `${issuer.url}/other`, token_endpoint: tokens.auth.tokenUrl }),
  );
  const mcp = await startOAuthMcpServer({ metadata: { authorization_servers: [issuer.url] } });
  await expect(openSession(mcp, { auth: mcp.client })).rejects.toThrow("no OAuth metadata of its own");
  expect(tokens.granted).toEqual([]);
});

test("where nothing can be discovered, the owner is asked for the token URL", async () => {
  const mcp = await startMcpServer({ front: (_, response) => sendJson(response, {}, 401) });
  const auth = { type: "oauth", clientId: "berth", clientSecret: "secret" };
  await expect(openSession(mcp, { auth })).rejects.toThrow("could not be discovered, so give it as tokenUrl");
});
