import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { DefaultRequestHandler, InMemoryTaskStore } from "a2a-sdk-0.3/server";
import { agentCardHandler, jsonRpcHandler, UserBuilder } from "a2a-sdk-0.3/server/express";
import express from "express";
import { onCleanUp } from "./cleanup";
import { sendJson, startHttpServer } from "./http-server";

/**
 * An agent on the official 0.3 server. `work(text, say)` gives its answer by `say`, a chunk at a time,
 * and may return a question. `requests` has every JSON-RPC request that it got.
 */
export async function startRemoteAgent(work, { streaming = true } = {}) {
  const requests: { method: string; params; headers }[] = [];
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  onCleanUp(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/agents/writer`;

  const contexts = new Map<string, string>();
  const setStatus = (bus, taskId: string, state: string, text?: string) =>
    bus.publish({
      kind: "status-update",
      taskId,
      contextId: contexts.get(taskId),
      status: {
        state,
        message: text && {
          kind: "message",
          role: "agent",
          messageId: randomUUID(),
          parts: [{ kind: "text", text }],
        },
      },
      final: state !== "working",
    });

  const executor = {
    async execute({ taskId, contextId, task, userMessage }, bus) {
      contexts.set(taskId, contextId);
      if (!task) bus.publish({ kind: "task", id: taskId, contextId, status: { state: "submitted" } });
      setStatus(bus, taskId, "working");
      const artifactId = randomUUID();
      let chunks = 0;
      const say = (text: string) =>
        bus.publish({
          kind: "artifact-update",
          taskId,
          contextId,
          artifact: { artifactId, parts: [{ kind: "text", text }] },
          append: chunks++ > 0,
        });
      const question = await work(userMessage.parts[0].text, say);
      setStatus(bus, taskId, question ? "input-required" : "completed", question);
      bus.finished();
    },
    cancelTask: async (taskId, bus) => setStatus(bus, taskId, "canceled"),
  };
  const card = {
    name: "Writer",
    description: "Writes.",
    protocolVersion: "0.3.0",
    version: "1",
    url,
    capabilities: { streaming },
    defaultInputModes: ["text"],
    defaultOutputModes: ["text"],
    skills: [{ id: "write", name: "Write", description: "Writes a text.", tags: ["writing"] }],
  };
  const handler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);

  app.use("/agents/writer/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: handler }));
  app.post("/agents/writer", express.json(), ({ body, headers }, _, next) => {
    requests.push({ method: body.method, params: body.params, headers });
    next();
  });
  app.use(
    "/agents/writer",
    jsonRpcHandler({ requestHandler: handler, userBuilder: UserBuilder.noAuthentication }),
  );
  return { url, requests, sent: () => requests.filter(({ method }) => method.startsWith("message/")) };
}

/**
 * A hand-made JSON-RPC server, as tutorials write them. Each of `methods` gets the params and the
 * response, and returns the result unless it has answered by itself.
 */
export async function startHandMadeAgent({
  card = {},
  cardAt = "/.well-known/agent.json",
  cardType = "application/json",
  rpcAt = "/",
  methods = {},
}) {
  const requests: { method: string; params; headers }[] = [];
  const { url, stop } = await startHttpServer(async (request, response, body) => {
    if (request.method === "GET" && request.url === cardAt) {
      return sendJson(response, { name: "Hand-made", capabilities: {}, ...card }, 200, {
        "content-type": cardType,
      });
    }
    if (request.method === "GET" && request.url === "/") return sendJson(response, { name: "Home page" });
    if (request.method !== "POST" || request.url !== rpcAt)
      return response.writeHead(404).end("<h1>Not Found</h1>");
    const { id, method, params } = body;
    requests.push({ method, params, headers: request.headers });
    if (!methods[method])
      return sendJson(response, { jsonrpc: "2.0", id, error: { code: -32601, message: "Method not found" } });
    const result = await methods[method](params, response);
    if (!response.headersSent) sendJson(response, { jsonrpc: "2.0", id, result });
  });
  return { url, requests, stop, methodsCalled: () => requests.map(({ method }) => method) };
}
