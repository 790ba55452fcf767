/**
 * The peer: the official SDK's Express server, with its default handler, on its own PostgreSQL store or in memory.
 * It echoes, or with MODEL_URL streams the model's answer, one artifact update for each delta.
 */
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { DatabaseTaskStore } from "@a2a-js/sdk/server/database";
import { jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import { modelDeltas } from "./load";

const { PORT, DATABASE_URL, MODEL_URL } = process.env;

const card = AgentCard.fromJSON({
  name: "Peer",
  supportedInterfaces: [
    { url: `http://127.0.0.1:${PORT}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
  ],
  capabilities: { streaming: true },
});

const store = DATABASE_URL
  ? new DatabaseTaskStore(
      new Kysely({ dialect: new PostgresDialect({ pool: new pg.Pool({ connectionString: DATABASE_URL }) }) }),
    )
  : new InMemoryTaskStore();

async function execute({ taskId, contextId, userMessage }, bus) {
  const statusOf = (state: string) => ({ state: `TASK_STATE_${state}`, timestamp: new Date().toISOString() });
  const setState = (state: string) =>
    bus.publish(
      AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status: statusOf(state) })),
    );

  bus.publish(
    AgentEvent.task({
      ...Task.fromJSON({ id: taskId, contextId, status: statusOf("SUBMITTED") }),
      history: [userMessage],
    }),
  );
  setState("WORKING");
  const prompt = userMessage.parts[0].content.value;
  let append = false;
  for await (const text of MODEL_URL ? modelDeltas(MODEL_URL, prompt) : [prompt]) {
    const artifact = { artifactId: "answer", parts: [{ text }] };
    bus.publish(
      AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact, append })),
    );
    append = true;
  }
  setState("COMPLETED");
  bus.finished();
}

const requestHandler = new DefaultRequestHandler(card, store, { execute, cancelTask: async () => {} });
express()
  .get("/api/ready", (_request, response) => response.end())
  .use("/rpc", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
  .listen(Number(PORT), "127.0.0.1").keepAliveTimeout = 120_000;
