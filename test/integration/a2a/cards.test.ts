import { get } from "node:http";
import { once } from "node:events";
import { json } from "node:stream/consumers";
import { beforeAll, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { caller, officialClient, officialClient03 } from "@/test/support/caller";
import { protocolSettings, scriptedAgent, type Scripted } from "@/test/support/protocol/scripted";

let url: string;
let scripted: Scripted;

beforeAll(async () => {
  url = (await startBerth({ ...(await protocolSettings()), BERTH_GRPC_PORT: 0 })).url;
  scripted = await scriptedAgent(url);
});

const current = { "a2a-version": "1.0" };
const bearer = ({ key }) => ({ authorization: `Bearer ${key}` });
const cardAt = async (at: string, headers = {}) => (await fetch(at, { headers })).json();
const skills = [
  { id: "draft", name: "Draft", examples: ["Draft a lease"] },
  { id: "review", name: "Review" },
];
const olderFields = ["url", "preferredTransport", "protocolVersion", "security"];

test("a 1.0 client gets a pure Card, which declares what works and no gRPC while that is off", async () => {
  const card = await cardAt((await scripted.newKey()).cardUrl, current);
  expect(olderFields.filter((field) => field in card)).toEqual([]);
  expect(card.supportedInterfaces).toEqual([
    { url: `${url}/api/a2a/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
    { url: `${url}/api/a2a/rest`, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
    { url: `${url}/api/a2a/ws`, protocolBinding: "urn:berth:binding:websocket:v1", protocolVersion: "1.0" },
  ]);
  expect(card.capabilities.extensions).toMatchObject([
    { uri: "urn:berth:extension:billing:v1", params: { priceMicroUsd: { perTask: 100 } } },
    { uri: "urn:berth:extension:replay:v1" },
  ]);
});

test("a client that names no version gets 0.3's fields too, with each security scheme in both spellings", async () => {
  const tokenUrl = `${url}/api/a2a/oauth/token`;
  const flows = { clientCredentials: { tokenUrl } };
  expect(await cardAt((await scripted.newKey()).cardUrl)).toMatchObject({
    url: `${url}/api/a2a/rpc`,
    preferredTransport: "JSONRPC",
    protocolVersion: "0.3.0",
    security: [{ bearer: [] }, { oauth: [] }],
    securityRequirements: [{ schemes: { bearer: {} } }, { schemes: { oauth: {} } }],
    securitySchemes: {
      bearer: { type: "http", scheme: "bearer", httpAuthSecurityScheme: { scheme: "bearer" } },
      oauth: { type: "oauth2", flows, oauth2SecurityScheme: { flows } },
    },
  });
});

test("an agent set to 1.0 only has a pure Card for everyone, and refuses older versions", async () => {
  const access = await scripted.keyToVariant({ protocol: { olderVersions: false } });
  const card = await cardAt(access.cardUrl);
  expect(olderFields.filter((field) => field in card)).toEqual([]);
  for (const method of ["message/send", "tasks/send"]) {
    await expect(caller(access).call(method, {}, { "a2a-version": undefined })).rejects.toMatchObject({
      code: -32009,
    });
  }
  expect(
    (await caller(access).request("/rest/v1/card", { headers: { "a2a-version": undefined } })).status,
  ).toBe(400);
});

test("the Card is at its URL and at any path below it, and with the key at the well-known paths", async () => {
  const access = await scripted.newKey();
  const { cardUrl } = access;
  const byToken = [
    cardUrl,
    cardUrl.slice(0, -1),
    `${cardUrl}.well-known/agent-card.json`,
    `${cardUrl}/.well-known/agent.json?x=1`,
  ];
  const byKey = ["/api/a2a/.well-known/agent-card.json", "/.well-known/agent-card.json", "/agent.gc"].map(
    (path) => url + path,
  );
  const statusOf = (headers) => async (at) => (await fetch(at, { headers, redirect: "manual" })).status;
  expect(await Promise.all([...byToken.map(statusOf({})), ...byKey.map(statusOf(bearer(access)))])).toEqual(
    Array(7).fill(200),
  );
  expect(await Promise.all(byKey.map(statusOf({})))).toEqual([401, 401, 401]);
});

test("a Card's URLs come from the settings, whatever Host the request names", async () => {
  const headers = { host: "elsewhere.test", "x-forwarded-host": "elsewhere.test" };
  const [response] = await once(get((await scripted.newKey()).cardUrl, { headers }), "response");
  const card = await json(response);
  expect(card).toMatchObject({ url: `${url}/api/a2a/rpc` });
  expect(JSON.stringify(card)).not.toContain("elsewhere");
});

test("a Card URL reads the Card and no more, and takes JSON-RPC only with a key to its agent", async () => {
  const [access, elsewhere] = [await scripted.newKey(), await scripted.keyToVariant({})];
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ListTasks" });
  const post = (headers) =>
    fetch(access.cardUrl, {
      method: "POST",
      body,
      headers: { ...current, "content-type": "application/json", ...headers },
    });
  const token = access.cardUrl.split("/").at(-2);
  expect((await (await post(bearer(access))).json()).result.tasks).toEqual([]);
  for (const headers of [{}, bearer({ key: token }), bearer(elsewhere)])
    expect((await post(headers)).status).toBe(401);
});

test("a revoked key's Card is as missing as one that never was", async () => {
  const { id, cardUrl } = await scripted.newKey();
  await scripted.owner.api.revokeKey({ params: { id } });
  const [revoked, missing] = await Promise.all(
    [cardUrl, `${url}/api/a2a/cards/guess/`].map((at) => fetch(at)),
  );
  expect([revoked.status, await revoked.text()]).toEqual([404, await missing.text()]);
});

test("a Card is revalidated by its ETag, and a saved change shows at once as a new version", async () => {
  const agent = await scripted.create();
  const { cardUrl } = await scripted.owner.issueKey(agent.id);
  const first = await fetch(cardUrl, { headers: current });
  expect(Object.fromEntries(first.headers)).toMatchObject({
    vary: expect.stringContaining("A2A-Version"),
    "cache-control": expect.stringMatching(/^private/),
  });
  const known = { "if-none-match": first.headers.get("etag") };
  expect((await fetch(cardUrl, { headers: { ...current, ...known } })).status).toBe(304);
  expect((await fetch(cardUrl, { headers: known })).status).toBe(200);

  await scripted.owner.api.updateAgent({
    params: { id: agent.id },
    body: { ...agent, description: "Better." },
  });
  expect([(await first.json()).version, await cardAt(cardUrl, { ...current, ...known })]).toMatchObject([
    "1",
    { version: "2", description: "Better." },
  ]);
});

test("a key that is limited to some skills has only those in its Card", async () => {
  const access = await scripted.keyToVariant({ skills }, { skillIds: ["review"] });
  const cards = [await cardAt(access.cardUrl), await caller(access).call("GetExtendedAgentCard")];
  expect(cards.map((card) => card.skills.map(({ id }) => id))).toEqual([["review"], ["review"]]);
});

test("a public agent has a Card for anyone, a fuller one for a key, and can stand at the root", async () => {
  const { api, issueKey } = scripted.owner;
  const { id } = await scripted.create({ name: "Lawyer", skills, priceMicroUsd: { perTask: 5 } });
  const cardUrl = `${url}/api/a2a/agents/lawyer/`;
  expect((await fetch(cardUrl)).status).toBe(404);
  await api.publishAgent({ params: { id }, body: { slug: "lawyer" } });

  const open = await cardAt(cardUrl, current);
  expect(open).toMatchObject({ name: "Lawyer", capabilities: { extendedAgentCard: true } });
  expect(JSON.stringify(open)).not.toMatch(/Draft a lease|priceMicroUsd/);
  const { key } = await issueKey(id);
  for (const client of [await officialClient({ cardUrl, key }), await officialClient03({ cardUrl, key })]) {
    expect(JSON.stringify(await client.getAgentCard())).toMatch(/priceMicroUsd.*Draft a lease/);
  }

  const root = `${url}/.well-known/agent-card.json`;
  await api.setRootAgent({ body: { slug: "lawyer" } });
  expect((await cardAt(root)).name).toBe("Lawyer");
  expect((await cardAt(root, bearer(await scripted.newKey()))).name).toBe("Scripted");
  expect((await fetch(root, { headers: bearer({ key: "guess" }) })).status).toBe(401);

  await api.publishAgent({ params: { id }, body: { slug: null } });
  expect([(await fetch(cardUrl)).status, (await fetch(root)).status]).toEqual([404, 401]);
});
