import { verifyAgentCardSignature } from "@a2a-js/sdk";
import { createLocalJWKSet, decodeProtectedHeader, flattenedVerify } from "jose";
import { expect, test, vi } from "vitest";
import { createSigning } from "@/server/signing/signing";
import { startBerth } from "@/test/support/berth";
import { officialClient } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import { accessTokenOf, statusWith } from "@/test/support/probes";

const berth = await startBerth();
const { db } = berth.services;
const owner = await signUp(berth.url);
const agent = await owner.createAgent({ name: "合同 ✓ \u2028 é", description: "" });
const issued = await owner.issueKey(agent.id);

// The SDK prints every signature that it rejects.
vi.spyOn(console, "debug").mockImplementation(() => {});

const getJson = async (url, headers = {}) => (await fetch(url, { headers })).json();
const jwks = () => getJson(`${berth.url}/api/a2a/jwks.json`);
const pureCard = () => getJson(issued.cardUrl, { "a2a-version": "1.0" });
const rotate = (body = {}) => owner.api.rotateSigningKeys({ body });
const verify = verifyAgentCardSignature(async (kid, jku) =>
  (await getJson(jku)).keys.find((key) => key.kid === kid),
);

test("the official SDK verifies both faces of a Card, and the Card as its client reads it", async () => {
  const cards = [
    await pureCard(),
    await getJson(issued.cardUrl),
    await (await officialClient(issued)).getAgentCard(),
  ];
  for (const card of cards) {
    await expect(verify(card)).resolves.toBeUndefined();
    await expect(verify({ ...card, name: "Another" })).rejects.toThrow("No valid signatures");
  }
});

test("a Card whose token URL was changed does not verify", async () => {
  const card = await pureCard();
  card.securitySchemes.oauth.oauth2SecurityScheme.flows.clientCredentials.tokenUrl = "https://example.test";
  await expect(verify(card)).rejects.toThrow("No valid signatures");
});

test("the second signature covers the Card as served, with the url that a 0.3 client calls", async () => {
  const { signatures, ...card } = await getJson(issued.cardUrl);
  const keys = createLocalJWKSet(await jwks());
  const sorted = (_key, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const verifyWhole = (json) =>
    flattenedVerify(
      { ...signatures[1], payload: Buffer.from(JSON.stringify(json, sorted)).toString("base64url") },
      keys,
    );
  await expect(verifyWhole(card)).resolves.toBeDefined();
  await expect(verifyWhole({ ...card, url: "https://example.test" })).rejects.toThrow(
    "signature verification failed",
  );
});

test("there is a key for each purpose, and no private half is served or stored in the clear", async () => {
  const { keys } = await jwks();
  expect(keys.map((key) => Object.keys(key).sort().join())).toEqual(Array(3).fill("alg,crv,kid,kty,use,x,y"));
  const rows = await db.signingKey.findMany();
  for (const row of rows) {
    const { d } = JSON.parse(berth.services.secrets.open(row.sealedPrivateJwk));
    expect(JSON.stringify(rows)).not.toContain(d);
  }
});

test("after a rotation new keys sign, and what the old ones signed verifies for a week", async () => {
  const [card, token] = [await pureCard(), await accessTokenOf(berth.url, issued)];
  await rotate();
  const kidOf = ({ signatures }) => decodeProtectedHeader(signatures[0]).kid;
  expect(kidOf(await pureCard())).not.toBe(kidOf(card));
  await verify(await pureCard());
  await verify(card);
  expect(await statusWith(berth.url, token)).toBe(200);

  const longAgo = new Date(Date.now() - 8 * 24 * 3600_000);
  await db.signingKey.updateMany({ where: { retiredAt: { not: null } }, data: { retiredAt: longAgo } });
  await expect(verify(card)).rejects.toThrow("No valid signatures");
});

test("a rotation that discards the old keys ends their tokens at once", async () => {
  const token = await accessTokenOf(berth.url, issued);
  expect(await statusWith(berth.url, token)).toBe(200);
  await rotate({ discardOld: true });
  expect(await statusWith(berth.url, token)).toBe(401);
  expect(await statusWith(berth.url, await accessTokenOf(berth.url, issued))).toBe(200);
});

test("a token signed just after a rotation is good at a replica that has not heard of it", async () => {
  const replica = await createSigning(berth.services);
  await replica.jwks();
  await rotate();
  expect(await replica.verifyAccessToken(await accessTokenOf(berth.url, issued))).toMatchObject({
    sub: issued.id,
  });
});

test("replicas that start or rotate together end up with the same keys", async () => {
  await db.signingKey.deleteMany();
  await db.signingSecret.deleteMany();
  const replicas = await Promise.all(Array.from({ length: 6 }, () => createSigning(berth.services)));
  expect(await db.signingKey.count()).toBe(3);
  expect(new Set(replicas.map((replica) => replica.webhookSecret("hash"))).size).toBe(1);

  await Promise.all(replicas.map((replica, index) => replica.rotate({ discardOld: index % 2 === 0 })));
  expect(await db.signingKey.count({ where: { retiredAt: null } })).toBe(3);
});
