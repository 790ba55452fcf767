import { beforeAll, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { startOAuthMcpServer } from "@/test/support/mcp-oauth";
import { refusal, signUp } from "@/test/support/owner";

let berth, admin, member, mcp;

beforeAll(async () => {
  berth = await startBerth({ BERTH_ALLOW_NETWORKS: "" });
  admin = await signUp(berth.url);
  member = await admin.invite("member");
  mcp = await startOAuthMcpServer();
});

const add = (auth) => admin.api.createMcpServer({ body: { name: "Tools", url: mcp.url, auth } });
const change = (owner, { id }, body) => owner.api.updateMcpServer({ params: { id }, body });
const trial = ({ id }) => member.api.testMcpServer({ params: { id } });

test("an OAuth client is shown and audited without its secret, which is stored sealed", async () => {
  const { clientSecret, ...shown } = { ...mcp.tokens.auth, scope: "tools:read" };
  const server = await add({ ...shown, clientSecret: ` ${clientSecret}\n` });
  expect(server.auth).toEqual(shown);
  expect((await trial(server)).ok).toBe(true);

  const [entry] = (await admin.api.listAudit()).items;
  expect(entry.detail).toEqual({
    name: "Tools",
    url: mcp.url,
    clientId: shown.clientId,
    tokenUrl: shown.tokenUrl,
  });
  expect(JSON.stringify(await berth.services.db.mcpServer.findMany())).not.toContain(clientSecret);
});

test("an OAuth client is kept when it is left out, and cleared by null or by a new URL", async () => {
  const server = await add(mcp.tokens.auth);
  expect((await change(member, server, { name: "Bank", headers: { "X-Tenant": "acme" } })).auth).toEqual(
    server.auth,
  );
  expect(await change(member, server, { auth: null })).toMatchObject({
    auth: null,
    headerNames: ["X-Tenant"],
  });
  expect((await trial(server)).error).toContain("It wants OAuth");

  await change(member, server, { auth: mcp.client });
  expect((await change(member, server, { url: `${mcp.url}/moved` })).auth).toBeNull();
});

test("a token URL may be private only if the admin gave it", async () => {
  const notPublic = { ok: false, error: expect.stringContaining("BERTH_ALLOW_NETWORKS") };
  const server = await add(mcp.client);
  expect(await trial(server)).toEqual(notPublic);

  await change(member, server, { auth: mcp.tokens.auth });
  expect(await trial(server)).toEqual(notPublic);

  const vouched = await add(mcp.tokens.auth);
  await change(member, vouched, { auth: { ...mcp.tokens.auth, scope: "wider" } });
  expect((await trial(vouched)).ok).toBe(true);
});

test("an incomplete OAuth client is refused by its fields", async () => {
  const { fields } = await refusal(add({ type: "oauth", clientId: " ", tokenUrl: "token" }));
  expect(fields).toEqual(["auth.clientId", "auth.clientSecret", "auth.tokenUrl"]);
});
