import { isInputRequiredResult, McpServer } from "@modelcontextprotocol/server";
import { versionName } from "../agents/versions";
import { callTool } from "./call-tool";
import type { Exchange } from "./exchange";
import { tasksExtension } from "./tasks-extension";
import { listTools, outputSchemaOf, askToolName } from "./tools";

/** A server for one request. To its client, it is the agent. */
export function createServer(exchange: Exchange): McpServer {
  const { caller } = exchange.call;
  const tasks = tasksExtension(exchange);
  const mcp = new McpServer(
    { name: "berth", title: caller.agent.spec.name, version: versionName(caller.agent.number) },
    // The SDK's default log is the console, where only Berth's own belongs.
    { extensions: [tasks], logger: {} },
  );

  // Not `registerTool`, which would compile the agent's output schema for each request.
  const { server } = mcp;
  server.registerCapabilities({ tools: {} });
  server.setRequestHandler("tools/list", () => ({ tools: listTools(exchange) }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const result = await callTool({ ...exchange, context, transport: server.transport }, params, tasks);
    if (isInputRequiredResult(result)) return result;
    const schema = params.name === askToolName(caller) ? outputSchemaOf(caller) : undefined;
    // Older revisions take only an object as structured content, so the SDK wraps anything else.
    return server.projectCallToolResult(result, schema);
  });
  return mcp;
}
