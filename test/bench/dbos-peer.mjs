/** The other peer: one DBOS workflow of one step for each request, behind bare node:http. It answers as `echo` does. */
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";

const { PORT, DATABASE_URL, DBOS_FOLDER } = process.env;
const { DBOS } = createRequire(`${DBOS_FOLDER}/`)("@dbos-inc/dbos-sdk");

const echo = DBOS.registerWorkflow((parts) => DBOS.runStep(async () => parts, { name: "say" }), {
  name: "echo",
});
DBOS.setConfig({ name: "peer", systemDatabaseUrl: DATABASE_URL, runAdminServer: false, logLevel: "error" });
await DBOS.launch();

const server = createServer(async (request, response) => {
  if (request.method === "GET") return response.end();
  const { message } = (await json(request)).params;
  const artifacts = [{ parts: await echo(message.parts) }];
  const task = { status: { state: "TASK_STATE_COMPLETED" }, history: [message], artifacts };
  response.end(JSON.stringify({ result: { task } }));
});
server.listen(Number(PORT), "127.0.0.1").keepAliveTimeout = 120_000;
