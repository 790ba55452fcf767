import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { eventually, freePort, startBerth } from "@/test/support/berth";
import { answerOf, collect, streamedText } from "@/test/support/caller";
import { filePart, host, modelRuntime, statusText } from "@/test/support/hosting";
import { gate, sendJson } from "@/test/support/http-server";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startHandMadeAgent, startRemoteAgent } from "@/test/support/remote-agent";

let berth, owner;
beforeAll(async () => {
  // No network is allowed, so only what the admin saved can be reached.
  berth = await startBerth({ BERTH_ALLOW_NETWORKS: "" });
  owner = await signUp(berth.url);
});

const hostRemote = (url, more = {}, fields = {}) => host(owner, { kind: "remote", url, ...more }, fields);
const inspect = (url, more = {}) => owner.api.inspectRemote({ body: { url, ...more } });
const bearer = (token) => ({ auth: { type: "bearer", token } });
const causeOf = async (agent) => (await agent.inspect((await agent.send("Hi")).id)).cause;
const finished = (text) => ({
  id: "t1",
  status: { state: "completed" },
  artifacts: [{ artifactId: "a", parts: [{ text }] }],
});

describe.each([true, false])("an agent on the official 0.3 server, with streaming: %s", (streaming) => {
  test("answers, asks and remembers its context", async () => {
    function write(text, say) {
      if (text === "Write") return "About what?";
      say("On ");
      say(text);
    }
    const remote = await startRemoteAgent(write, { streaming });
    const agent = await hostRemote(remote.url, {}, { priceMicroUsd: { perTask: 7 } });

    const asked = await agent.send("Write", { contextId: "mine" });
    expect([asked.status.state, statusText(asked)]).toEqual(["TASK_STATE_INPUT_REQUIRED", "About what?"]);
    expect(streamedText(await collect(agent.sendStreaming("cats", { taskId: asked.id })))).toBe("On cats");
    expect((await agent.inspect(asked.id)).costMicroUsd).toBe(7);
    await agent.send("dogs", { contextId: "mine" });

    const [first, answer, next] = remote.sent().map(({ params }) => params.message);
    expect(first.contextId).toBeUndefined();
    expect(answer.contextId).not.toBe("mine");
    expect([answer.taskId, next.taskId, next.contextId]).toEqual([
      expect.any(String),
      undefined,
      answer.contextId,
    ]);
  });

  test("is told of a cancel", async () => {
    const remote = await startRemoteAgent((_, say) => (say("Once"), gate()), { streaming });
    const agent = await hostRemote(remote.url);
    const { id } = await agent.start("Write");
    await eventually(async () => answerOf(await agent.getTask(id)) === "Once");
    await agent.cancel(id);
    await eventually(() => remote.requests.some(({ method }) => method === "tasks/cancel"));
  });

  test("gets a message that came while it worked, as a task of its own", async () => {
    const held = gate();
    const remote = await startRemoteAgent((text, say) => (say(text), held), { streaming });
    const agent = await hostRemote(remote.url);
    const { id } = await agent.start("one");
    await eventually(() => remote.sent().length === 1);
    await agent.start("two", { taskId: id });
    held.open();
    await eventually(async () => (await agent.getTask(id)).status.state === "TASK_STATE_COMPLETED");
    expect(answerOf(await agent.getTask(id))).toBe("onetwo");
  });
});

describe("another Berth agent, over 1.0", () => {
  test("gets text, files and data, and gives them back unchanged", async () => {
    const { access } = await host(owner, { kind: "module", name: "echo" });
    const agent = await hostRemote(access.cardUrl, bearer(access.key));
    const parts = [
      { text: "a\u0000b" },
      filePart("x", { filename: "x.bin", mediaType: "image/png" }),
      { data: [1, { snake_case: null }] },
    ];
    expect((await agent.sendParts(parts)).artifacts).toMatchObject([{ name: "echo", parts }]);
  });

  test.each(["JSONRPC", "HTTP+JSON"])("streams, asks and is canceled over %s", async (protocolBinding) => {
    const model = await startModelServer();
    const upstream = await host(owner, await modelRuntime(owner, model));
    const url = `${upstream.base}/${protocolBinding === "JSONRPC" ? "rpc" : "rest"}`;
    const card = {
      supportedInterfaces: [{ url, protocolBinding, protocolVersion: "1.0" }],
      capabilities: { streaming: true },
    };
    const agent = await hostRemote((await startHandMadeAgent({ card })).url, {
      endpoint: url,
      ...bearer(upstream.access.key),
    });

    model.play(
      { toolCalls: [{ name: "ask_caller", input: { question: "Who?" } }] },
      { text: ["Hello", " you", gate()] },
    );
    const asked = await agent.send("Greet");
    expect(statusText(asked)).toBe("Who?");
    await agent.start("Me", { taskId: asked.id });
    await eventually(async () => answerOf(await agent.getTask(asked.id)) === "Hello you");
    await agent.cancel(asked.id);
    await eventually(() => model.requests[1].aborted);
  });

  test("that does not take the content rejects the task", async () => {
    const { access } = await host(owner, { kind: "module", name: "contract-review" });
    const agent = await hostRemote(access.cardUrl, bearer(access.key));
    expect((await agent.sendParts([filePart("x", { filename: "x.zip" })])).status.state).toBe(
      "TASK_STATE_REJECTED",
    );
  });
});

describe("finding the Card", () => {
  test.each([
    ["/bots/a", "/bots/a", "text/plain"],
    ["/bots/a", "/bots/a/.well-known/agent-card.json", "application/a2a+json"],
    ["/bots/a/", "/bots/a/.well-known/agent.json", "application/json; charset=utf-8"],
    ["", "/agent.gc", "application/agent+json"],
    ["", "/card.json", "application/octet-stream"],
    ["/rpc", "/.well-known/agent.json", "application/json"],
  ])("given %j, at %s, served as %s", async (given, cardAt, cardType) => {
    const { url } = await startHandMadeAgent({ cardAt, cardType });
    expect(await inspect(url + given)).toMatchObject({
      ok: true,
      name: "Hand-made",
      cardUrl: url + cardAt,
      endpoint: new URL(url + given).href,
    });
  });

  test("by agentCard/get, importing what it can of the skills", async () => {
    const skills = ["review", { name: "Two\nlines", tags: ["a", 5] }, { description: "No name" }];
    const methods = { "agentCard/get": () => ({ name: "Old", skills, default_input_modes: ["text"] }) };
    expect(await inspect((await startHandMadeAgent({ cardAt: null, methods })).url)).toMatchObject({
      name: "Old",
      skills: [{ id: "review" }, { id: "Two lines", tags: ["a"] }],
      inputModes: ["text/plain"],
    });
  });

  test("says plainly what is wrong", async () => {
    expect((await inspect(`http://127.0.0.1:${await freePort()}`)).error).toMatch(
      /cannot be reached.*ECONNREFUSED/,
    );
    expect((await inspect((await startHandMadeAgent({ cardAt: null })).url)).error).toMatch(
      /No Agent Card.*agent\.gc/,
    );

    const grpc = await startHandMadeAgent({ card: { url: "127.0.0.1:1", preferredTransport: "GRPC" } });
    expect((await inspect(grpc.url)).error).toContain("Its Card offers GRPC");

    const { access } = await host(owner, { kind: "module", name: "echo" });
    expect((await inspect(access.cardUrl)).warnings.join()).toContain("refused Berth's credentials");
    expect(await inspect(access.cardUrl, bearer(access.key))).toMatchObject({
      protocolVersion: "1.0",
      warnings: [],
    });
  });
});

describe("an address that came from a Card", () => {
  test("is not trusted, until the owner sets it as the endpoint", async () => {
    const real = await startHandMadeAgent({
      rpcAt: "/a2a",
      methods: { "message/send": () => finished("Here") },
    });
    const { url } = await startHandMadeAgent({ card: { url: `${real.url}/a2a` } });

    expect((await inspect(url)).warnings.join()).toMatch(/BERTH_ALLOW_NETWORKS.*set the endpoint/);
    expect(await causeOf(await hostRemote(url, bearer("secret")))).toContain("BERTH_ALLOW_NETWORKS");
    expect(real.requests).toEqual([]);

    const agent = await hostRemote(url, { endpoint: `${real.url}/a2a`, ...bearer("secret") });
    expect(answerOf(await agent.send("Hi"))).toBe("Here");
    expect(real.requests[0].headers.authorization).toBe("Bearer secret");
  });

  test("on 0.0.0.0 means the host that served the Card", async () => {
    const card = {};
    const { url } = await startHandMadeAgent({ card });
    card.url = `${url.replace("127.0.0.1", "0.0.0.0")}/`;
    expect((await inspect(url)).endpoint).toBe(`${url}/`);
  });

  test("is not the only one refused: a URL on loopback needs the admin", async () => {
    const remote = await startHandMadeAgent({});
    const other = await signUp(berth.url);
    expect((await other.api.inspectRemote({ body: { url: remote.url } })).error).toContain(
      "BERTH_ALLOW_NETWORKS",
    );
  });
});

describe("a server that does less than its Card says", () => {
  const card = { protocolVersion: "0.3.0", capabilities: { streaming: true } };
  const event = (result) => `data: ${JSON.stringify({ jsonrpc: "2.0", id: 1, result })}\n\n`;

  test("is read when it answers a stream with plain JSON", async () => {
    const remote = await startHandMadeAgent({ card, methods: { "message/stream": () => finished("Plain") } });
    expect(answerOf(await (await hostRemote(remote.url)).send("Hi"))).toBe("Plain");
    expect(remote.methodsCalled()).toEqual(["message/stream"]);
  });

  test("is sent a plain message when it has no stream, and its direct reply becomes an artifact", async () => {
    const reply = {
      kind: "message",
      role: "agent",
      messageId: "m",
      parts: [{ kind: "text", text: "Direct" }],
    };
    const remote = await startHandMadeAgent({ card, methods: { "message/send": () => reply } });
    expect(answerOf(await (await hostRemote(remote.url)).send("Hi"))).toBe("Direct");
  });

  test("is polled when its stream breaks, through a spell of 503, and no text is doubled", async () => {
    let polls = 0;
    const methods = {
      "message/stream"(_, response) {
        response.writeHead(200, { "content-type": "text/event-stream" });
        const chunk = { kind: "artifact-update", taskId: "t1", artifact: finished("Hello").artifacts[0] };
        response.write(event(chunk), () => response.destroy());
      },
      "tasks/get": (_, response) => (polls++ === 0 ? sendJson(response, {}, 503) : finished("Hello world")),
    };
    const remote = await startHandMadeAgent({ card, methods });
    expect(streamedText(await collect((await hostRemote(remote.url)).sendStreaming("Hi")))).toBe(
      "Hello world",
    );
    expect(remote.methodsCalled()).toEqual(["message/stream", "tasks/get", "tasks/get"]);
  });

  test("is reached by tasks/send and tasks/get, with a bare status and bare parts", async () => {
    const artifacts = [
      { type: "data", data: { risk: "high" } },
      { type: "text", text: "Add a clause" },
    ];
    const methods = {
      "tasks/send": () => ({ task_id: 17, status: "processing" }),
      "tasks/get": ({ id }) => ({ id, status: "Completed", artifacts }),
    };
    const remote = await startHandMadeAgent({ cardAt: "/agent.gc", methods });
    const task = await (await hostRemote(remote.url)).send("Hi");

    expect(task.artifacts.map(({ parts }) => parts)).toEqual([
      [{ data: { risk: "high" } }],
      [{ text: "Add a clause" }],
    ]);
    expect(remote.requests.slice(1)).toMatchObject([
      {
        method: "tasks/send",
        params: { id: expect.any(String), message: { role: "user", parts: [{ type: "text", text: "Hi" }] } },
      },
      { method: "tasks/get", params: { id: "17" } },
    ]);
  });

  const trace = 'Traceback (most recent call last):\n  File "/srv/app.py", line 3\nKeyError: token-1';
  test.each([
    [500, { detail: trace }, /failed: .* 500\. KeyError: \*\*\*$/],
    [200, { error: { code: -32603, message: "Boom\n    at run (/srv/app.js:1:1)" } }, /failed: .*Boom$/],
    [200, { result: { id: "t", status: "error", error: trace } }, /failed: KeyError: \*\*\*$/],
    [401, { error: "Bad token" }, /refused Berth's credentials/],
    [200, { result: { hello: "world" } }, /reply is not A2A/],
  ])("fails the task for free on %i %j, having been sent it once", async (status, body, cause) => {
    const remote = await startHandMadeAgent({
      methods: { "message/send": (_, response) => sendJson(response, body, status) },
    });
    const agent = await hostRemote(remote.url, bearer("token-1"), { priceMicroUsd: { perTask: 7 } });
    const task = await agent.send("Hi");

    expect(task.status.state).toBe("TASK_STATE_FAILED");
    expect(JSON.stringify(task)).not.toMatch(/srv|KeyError|Boom/);
    expect(await agent.inspect(task.id)).toMatchObject({
      cause: expect.stringMatching(cause),
      costMicroUsd: 0,
    });
    expect(remote.requests).toHaveLength(1);
  });

  test.each([
    {
      when: "came before it had named its task",
      async cancel(agent, id, nameTask) {
        await agent.cancel(id);
        nameTask();
      },
    },
    {
      when: "was being committed as it named its task",
      // The worker's write of the name has to wait for this transaction, and is then refused.
      cancel: (agent, id, nameTask) =>
        berth.services.tasks.cancel({ keyId: agent.access.id }, id, async () => {
          nameTask();
          await sleep(200);
        }),
    },
  ])("is told of a cancel that $when", async ({ cancel }) => {
    const named = gate();
    const methods = {
      "message/send": () => named.then(() => ({ id: "late", status: { state: "working" } })),
      "tasks/cancel": ({ id }) => ({ id, status: { state: "canceled" } }),
    };
    const remote = await startHandMadeAgent({ methods });
    const agent = await hostRemote(remote.url);
    const { id } = await agent.start("Hi");
    await eventually(() => remote.requests.length === 1);
    await cancel(agent, id, named.open);
    await eventually(() =>
      expect(remote.requests[1]).toMatchObject({ method: "tasks/cancel", params: { id: "late" } }),
    );
  });
});
