import { beforeAll, describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { answerOf, collect, streamedText } from "@/test/support/caller";
import { host } from "@/test/support/hosting";
import { sendJson, startHttpServer } from "@/test/support/http-server";
import { signUp } from "@/test/support/owner";
import { startHandMadeAgent, startRemoteAgent } from "@/test/support/remote-agent";
import {
  completed,
  message,
  opened,
  openStream,
  sse,
  startPlayer,
  streamingCard,
  working,
} from "@/test/support/remote-wire";
import { startTokenServer } from "@/test/support/token-server";

let berth, owner;
beforeAll(async () => {
  // No network is allowed, so only what the admin saved can be reached.
  berth = await startBerth({ BERTH_ALLOW_NETWORKS: "" });
  owner = await signUp(berth.url);
});

const hostRemote = (url, more = {}) =>
  host(owner, { kind: "remote", url, ...more }, { priceMicroUsd: { perTask: 7 } });
const inspect = (url, more = {}) => owner.api.inspectRemote({ body: { url, ...more } });
const outcomeOf = async (agent, ...message) => agent.inspect((await agent.send(...message)).id);
const change = ({ agent }, fields) =>
  owner.api.updateAgent({
    params: { id: agent.id },
    body: { ...agent, runtime: { ...agent.runtime, ...fields } },
  });

test.each([
  [undefined, "message/stream"],
  [false, "message/send"],
])(
  "with streaming: %s, an answer in working messages comes by %s, as an artifact",
  async (streaming, method) => {
    const remote = await startPlayer([opened, working("Sunny"), working(" and mild"), completed()]);
    const agent = await hostRemote(remote.url, { streaming });
    expect(streamedText(await collect(agent.sendStreaming("Hi")))).toBe("Sunny and mild");
    expect(remote.methodsCalled()[0]).toBe(method);
  },
);

describe("one Message for each chunk", () => {
  const body = sse(["", "Sunny", " and", " mild", []].map((said) => message(said)));
  async function hostStream(write) {
    const methods = { "message/stream": (_, response) => write(openStream(response)) };
    return hostRemote((await startHandMadeAgent({ card: streamingCard, methods })).url);
  }

  test.each([
    ["ends", (response) => response.end(body)],
    [
      "ends without a blank line",
      (response) => response.end(sse([message("Sunny"), message(" and mild")]).trim()),
    ],
    ["says [DONE]", (response) => response.write(`${body}data: [DONE]\n\n`)],
  ])("is the whole answer when the stream %s", async (_, write) => {
    expect(answerOf(await (await hostStream(write)).send("Hi"))).toBe("Sunny and mild");
  });

  test.each([
    ["is dropped", (response) => response.write(body, () => response.destroy())],
    ["ends inside an event", (response) => response.end(body.slice(0, -20))],
    ["ends with an error", (response) => response.end(`${body}event: error\ndata: Boom\n\n`)],
    ["has only empty ones", (response) => response.end(sse([message(""), message([])]))],
  ])("fails for free when the stream %s", async (_, write) => {
    expect(await outcomeOf(await hostStream(write), "Hi")).toMatchObject({
      state: "failed",
      costMicroUsd: 0,
    });
  });
});

test("a server that speaks 1.0 under a 0.3 Card gets no warning", async () => {
  const card = { protocolVersion: "0.3.0", skills: ["greet"] };
  const methods = {
    GetTask: (_, response) => sendJson(response, { error: { code: -32001, message: "Task not found" } }),
    SendMessage: () => ({ message: { role: "ROLE_AGENT", parts: [{ text: "Hello" }] } }),
  };
  const { url } = await startHandMadeAgent({ card, methods });
  expect(await inspect(url)).toMatchObject({ protocolVersion: "1.0", warnings: [] });
  expect(answerOf(await (await hostRemote(url)).send("Hi"))).toBe("Hello");
});

test.each(["url", "endpoint"])(
  "a task that waits for an answer fails for free when the %s becomes another server's",
  async (field) => {
    const [first, second] = [await startRemoteAgent(() => "How many?"), await startRemoteAgent(() => {})];
    const agent = await hostRemote(first.url);
    const { id } = await agent.send("Count");
    await change(agent, { [field]: second.url });
    expect(await outcomeOf(agent, "42", { taskId: id })).toMatchObject({
      state: "failed",
      cause: expect.stringContaining("address was changed"),
      costMicroUsd: 0,
    });
    expect(second.sent()).toEqual([]);
  },
);

describe("credentials", () => {
  /** Its Card is public. Its calls need `isAllowed`, and a refusal quotes what it was sent. */
  async function startGuarded(isAllowed, card = {}) {
    const calls = [];
    const { url } = await startHttpServer(({ method, headers }, response) => {
      if (method === "GET") return sendJson(response, { name: "Guarded", capabilities: {}, ...card });
      calls.push(headers);
      if (isAllowed(headers)) return sendJson(response, { result: message("Welcome") });
      sendJson(response, { error: `Not ${headers.authorization ?? headers["x-api-key"]}` }, 401);
    });
    return { url, calls };
  }

  const flows = { clientCredentials: { tokenUrl: "/token", scopes: { run: "Run", admin: "All" } } };
  test.each([
    {
      securitySchemes: {
        key: { type: "apiKey", in: "header", name: "X-API-Key" },
        query: { type: "apiKey", in: "query", name: "key" },
        client: { type: "oauth2", flows },
        jwt: { type: "http", scheme: "Bearer" },
      },
      security: [{ key: [] }, { query: [] }, { client: ["run"] }, { jwt: [] }],
    },
    {
      securitySchemes: {
        key: { apiKeySecurityScheme: { location: "header", name: "X-API-Key" } },
        client: { oauth2SecurityScheme: { flows } },
        jwt: { httpAuthSecurityScheme: { scheme: "bearer" } },
      },
      securityRequirements: [
        { schemes: { key: {} } },
        { schemes: { client: { list: ["run"] } } },
        { schemes: { jwt: {} } },
      ],
    },
  ])("are reported as the Card asks for them, in 0.3 and in 1.0: %#", async (card) => {
    const { url } = await startGuarded(() => false, card);
    const { wantedAuth, warnings } = await inspect(url);
    expect(wantedAuth).toEqual([
      { type: "header", name: "X-API-Key" },
      { type: "oauth", tokenUrl: `${url}/token`, scope: "run" },
      { type: "bearer" },
    ]);
    expect(warnings.join()).toContain("a key in the header X-API-Key");
  });

  test("in a header are sent, kept by a save, and never shown", async () => {
    let key = "key-1";
    const { url, calls } = await startGuarded((headers) => headers["x-api-key"] === key);
    const agent = await hostRemote(url, { auth: { type: "header", name: " X-API-Key ", token: " key-1\n" } });
    const saved = await change(agent, {});
    expect([saved.hasRemoteToken, saved.remoteAuth]).toEqual([true, { type: "header", name: "X-API-Key" }]);
    expect(answerOf(await agent.send("Hi"))).toBe("Welcome");
    expect(calls[0].authorization).toBeUndefined();

    key = "key-2";
    expect((await outcomeOf(agent, "Hi")).cause).toMatch(/refused Berth's credentials.*Not \*\*\*$/);
    expect(JSON.stringify(await berth.services.db.remoteAccess.findMany())).not.toContain("key-1");
    await expect(change(agent, { auth: { type: "header", name: "Host", token: "x" } })).rejects.toThrow(
      "auth.name",
    );
  });

  test("by OAuth get one token for many tasks, and a new one when it is refused", async () => {
    const issuer = await startTokenServer();
    let isOpen = true;
    const { url, calls } = await startGuarded(({ authorization }) => isOpen && issuer.accepts(authorization));
    const agent = await hostRemote(url, { auth: { ...issuer.auth, scope: "run" } });
    const { clientSecret: _, ...shown } = issuer.auth;
    expect(agent.agent.remoteAuth).toEqual({ ...shown, scope: "run" });

    await agent.send("One");
    expect(answerOf(await agent.send("Two"))).toBe("Welcome");
    expect(issuer.granted).toMatchObject([{ scope: "run" }]);
    issuer.valid.clear();
    expect(answerOf(await agent.send("Three"))).toBe("Welcome");
    expect([issuer.granted.length, calls.length]).toEqual([2, 4]);

    isOpen = false;
    expect((await outcomeOf(agent, "Four")).cause).toMatch(/Not Bearer \*\*\*$/);
    expect(calls).toHaveLength(6);
    expect((await inspect(url, { auth: { ...issuer.auth, clientSecret: "wrong" } })).error).toMatch(
      /invalid_client: Not \*\*\*$/,
    );
  });

  test("keep the admin's trust only for the token URL that the admin gave", async () => {
    const [issuer, other] = [await startTokenServer(), await startTokenServer()];
    const { url } = await startGuarded(({ authorization }) => issuer.accepts(authorization));
    const { agent } = await hostRemote(url, { auth: issuer.auth });
    const member = await owner.invite("member");
    const inspectAs = (who, auth) => who.api.inspectRemote({ body: { url, agentId: agent.id, auth } });

    expect((await inspectAs(member, issuer.auth)).ok).toBe(true);
    await member.api.updateAgent({
      params: { id: agent.id },
      body: { ...agent, runtime: { ...agent.runtime, auth: other.auth } },
    });
    for (const auth of [undefined, other.auth])
      expect((await inspectAs(owner, auth)).error).toContain("BERTH_ALLOW_NETWORKS");
    expect(other.granted).toEqual([]);
  });
});
