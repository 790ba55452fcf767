import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { embedSnippet } from "@/app/_keys/snippets";
import { launch, startBerth } from "@/test/support/berth";
import { refusal } from "@/test/support/owner";
import { statusWith } from "@/test/support/probes";
import { createGate, protocolSettings, readUntil, scriptedAgent } from "@/test/support/protocol/scripted";
import { answerIn, untilEnd, visitor } from "@/test/support/visitor";

const berth = await startBerth(await protocolSettings());
const { owner, newKey, keyToVariant } = await scriptedAgent(berth.url);
const { api } = owner;
const linkTo = async (key?) =>
  api.createChatLink({ params: key ?? (await newKey({ budgetMicroUsd: 1000 })) });

describe("the page", () => {
  test("may be framed, runs only its own script, and keeps its URL to itself", async () => {
    const { headers } = await fetch((await linkTo()).url);
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(headers.get("content-security-policy")).not.toMatch(/frame-ancestors|unsafe/);
    expect(["x-frame-options", "set-cookie", "referrer-policy"].map((name) => headers.get(name))).toEqual([
      null,
      null,
      "no-referrer",
    ]);
  });

  test.each(["/api/chat/T", "/api/chat/T/", "/share/api/chat/T?theme=dark"])(
    "at %s finds its assets below itself",
    async (path) => {
      const token = (await linkTo()).url.split("/").at(-1);
      const url = berth.url + path.replace("T", token);
      const page = await (await fetch(url)).text();
      const assets = [...page.matchAll(/"([^"]*assets\/[^"]*)"/g)].map(([, href]) => new URL(href, url).href);
      const below = url.replace(/\/?(\?.*)?$/, "/assets/");
      expect(assets).toEqual([`${below}chat.css`, `${below}chat.js`]);
      for (const asset of assets) {
        const { status, headers } = await fetch(asset);
        const again = await fetch(asset, { headers: { "if-none-match": headers.get("etag") } });
        expect([status, headers.get("content-encoding"), again.status]).toEqual([200, "gzip", 304]);
      }
    },
  );

  test("has the agent's name as text, and only the examples of the key's skills", async () => {
    const skills = ["open", "closed"].map((id) => ({ id, name: id, examples: [`An ${id} example`] }));
    const key = await keyToVariant({ name: `"></title><img src=x>`, skills }, { skillIds: ["open"] });
    const page = await (await fetch(`${(await linkTo(key)).url}?theme="><img>`)).text();
    expect(page).toContain("An open example");
    expect(page).not.toMatch(/<img|An closed example/);
  });
});

test("the token opens the page and nothing else, and nothing else opens the page", async () => {
  const key = await newKey();
  const token = (await linkTo(key)).url.split("/").at(-1);
  expect(await statusWith(berth.url, token)).toBe(401);
  expect(
    (await fetch(`${berth.url}/api/v1/me`, { headers: { authorization: `Bearer ${token}` } })).status,
  ).toBe(401);
  expect((await fetch(`${berth.url}/api/a2a/cards/${token}/`)).status).toBe(404);
  for (const other of [key.key, key.cardUrl.split("/").at(-2), key.id]) {
    expect((await fetch(`${berth.url}/api/chat/${other}`)).status).toBe(404);
  }
});

test.each([
  ["deleted", (params) => api.deleteChatLink({ params })],
  ["replaced", (params) => api.createChatLink({ params })],
  ["of a revoked key", (params) => api.revokeKey({ params })],
])("a link that is %s ends, with its open streams", async (_, end) => {
  const link = await linkTo();
  const events = await visitor(link.url).start((await createGate()).text);
  await readUntil(events, ({ type }) => type === "task");
  await end(link);
  await expect(untilEnd(events, { entries: [] })).rejects.toMatchObject({ code: "link-ended" });
  await expect(visitor(link.url).history()).rejects.toMatchObject({ code: "link-ended", status: 404 });
  const page = await fetch(link.url);
  expect([page.status, await page.text()]).toEqual([404, expect.stringContaining("no longer works")]);
});

test("a link outlasts a rotation of its key, shows in the key, and is audited without its token", async () => {
  const key = await newKey({ name: "Website" });
  const { url } = await linkTo(key);
  await api.rotateKey({ params: key, body: { graceSeconds: 0 } });
  expect(answerIn(await visitor(url).say("Hello"))).toBe("Hello");
  const shown = await api.getKey({ params: key });
  expect(shown.chatLinkCreatedAt).toEqual(expect.any(String));
  for (let n = 0; n < 2; n++)
    expect((await api.deleteChatLink({ params: key })).chatLinkCreatedAt).toBeNull();

  const entries = (await api.listAudit()).items.filter(({ targetId }) => targetId === key.id);
  expect(entries.map(({ action }) => action)).toEqual([
    "key.delete-chat-link",
    "key.rotate",
    "key.create-chat-link",
    "key.create",
  ]);
  expect(JSON.stringify([entries, shown])).not.toContain("berth_chat_");
});

describe("the owner is warned", () => {
  const unbounded = [expect.stringContaining("has a chat link and no budget")];

  test("of a link with no budget, and of one that replaces another", async () => {
    const key = await newKey();
    expect((await refusal(api.createChatLink({ params: key, onWarning: "refuse" }))).status).toBe(409);
    expect((await api.getKey({ params: key })).chatLinkCreatedAt).toBeNull();
    expect((await linkTo(key)).warnings).toEqual(unbounded);
    await api.updateKey({ params: key, body: { budgetMicroUsd: 1000 } });
    expect((await linkTo(key)).warnings).toEqual([expect.stringContaining("stops working at once")]);
  });

  test("when a link's key loses its budget, and not again at each later change", async () => {
    const link = await linkTo();
    expect(link.warnings).toBeUndefined();
    expect((await api.updateKey({ params: link, body: { budgetMicroUsd: null } })).warnings).toEqual(
      unbounded,
    );
    expect((await api.updateKey({ params: link, body: { name: "Renamed" } })).warnings).toBeUndefined();
  });

  test("of no link that its customer's budget bounds, until the key leaves the customer", async () => {
    const budget = { amountMicroUsd: 1000, period: "month" };
    const customer = await api.createCustomer({ body: { name: "Acme", budget } });
    const link = await linkTo(await newKey({ customerId: customer.id }));
    expect(link.warnings).toBeUndefined();
    expect((await api.updateKey({ params: link, body: { customerId: null } })).warnings).toEqual(
      expect.arrayContaining(unbounded),
    );
  });

  test("when an inbound webhook's key loses its budget", async () => {
    const key = await newKey({ budgetMicroUsd: 1000 });
    await api.createTrigger({
      params: { id: key.agentId },
      body: { name: "Orders", kind: "webhook", keyId: key.id },
    });
    const { warnings } = await api.updateKey({ params: key, body: { budgetMicroUsd: null } });
    expect(warnings).toEqual([expect.stringContaining("has an inbound webhook and no budget")]);
  });
});

test("the manual's snippets make a link, embed it as the dashboard does, and allow an origin", async () => {
  const manual = readFileSync("docs/chat.md", "utf8");
  const snippet = (language) => manual.split(`\`\`\`${language}\n`)[1].split("```")[0];
  const key = await newKey(JSON.parse(snippet("json")));
  expect(key.allowedOrigins).toContain("https://www.example.com");

  const env = { BERTH_URL: berth.url, BERTH_TOKEN: owner.token, BERTH_KEY_ID: key.id };
  const { exited, text } = launch("sh", ["-c", snippet("sh")], env);
  await exited;
  const { url } = JSON.parse(text.stdout);
  expect(answerIn(await visitor(url).say("Hello"))).toBe("Hello");
  expect(snippet("html").replace("LINK", url)).toBe(embedSnippet(url));
});
