import type { JsonObject } from "@/lib/content";
import type { Core } from "../../core/core";
import { withDeadline } from "../../core/deadline";
import { describeError } from "../../core/errors";
import type { ToolResult } from "../../tasks/runtime";
import { upstreamError, withoutSecrets } from "../upstream-error";
import { openConnection } from "./connection";
import { endpointOf, type McpServerRow } from "./endpoint";
import { describeFailure } from "./failure";
import { toolResultOf } from "./tool-result";

export type { McpServerRow };

const timeLimits = { handshakeMs: 30_000, callMs: 600_000 };

/** Connects to a server for one step, and learns its tools. */
export async function connectMcp(core: Core, row: McpServerRow, signal?: AbortSignal, limits = timeLimits) {
  const endpoint = endpointOf(core, row);
  const connect = () => withDeadline(limits.handshakeMs, signal, (ended) => openConnection(endpoint, ended));

  async function failure(error: unknown) {
    signal?.throwIfAborted();
    const detail = await describeFailure(error);
    return upstreamError(`The MCP server ${row.name} failed`, detail, [...endpoint.credentials]);
  }

  let connection = await connect().catch(async (error) => Promise.reject(await failure(error)));
  const { tools: listed } = await withDeadline(limits.handshakeMs, signal, (ended) =>
    connection.request(ended, (options) => connection.client.listTools(undefined, options)),
  ).catch(async (error) => {
    connection.close();
    throw await failure(error);
  });
  const tools = [...new Map(listed.map((tool) => [tool.name, tool])).values()];

  async function reconnect() {
    const old = connection;
    connection = await connect();
    old.close();
  }

  async function send(name: string, input: JsonObject, ended: AbortSignal) {
    const toolDefinition = tools.find((tool) => tool.name === name);
    const attempt = () =>
      connection.request(ended, (options) =>
        connection.client.callTool({ name, arguments: input }, { ...options, toolDefinition }),
      );
    if (connection.isLost()) await reconnect();
    const { asSent } = await attempt().catch((error) =>
      connection.isForgotten(error) ? reconnect().then(attempt) : Promise.reject(error),
    );
    return asSent;
  }

  /** Whatever goes wrong is a result for the model. It throws only when the step is aborted. */
  async function call(
    name: string,
    input: JsonObject,
    traceHeaders: Record<string, string>,
  ): Promise<ToolResult> {
    endpoint.callHeaders = traceHeaders;
    try {
      const reply = await withDeadline(limits.callMs, signal, (ended) => send(name, input, ended));
      return withoutCredentials(toolResultOf(reply));
    } catch (error) {
      // A TypeError is how fetch says that the network failed, and a DOMException that time ran out.
      const isUnanswered = connection.isLost() || error instanceof TypeError || error instanceof DOMException;
      const caution = isUnanswered ? "\nThe call may or may not have taken effect." : "";
      return { output: (await failure(error)).message + caution, isError: true };
    } finally {
      endpoint.callHeaders = {};
    }
  }

  /** A tool that fails may quote what it was sent. A short header value is no secret, and may be any word. */
  function withoutCredentials(result: ToolResult): ToolResult {
    if (!result.isError || typeof result.output !== "string") return result;
    const secrets = [...endpoint.credentials].filter((credential) => credential.length >= 8);
    return { ...result, output: withoutSecrets(result.output, secrets) };
  }

  return { tools, call, close: () => connection.close() };
}

export type McpSession = Awaited<ReturnType<typeof connectMcp>>;

/** For a server that has gone away in the middle of a turn: each of its tools tells the model why. */
export function absentMcp(error: unknown, toolNames: string[]): McpSession {
  const description = "Its server cannot be reached just now.";
  return {
    tools: toolNames.map((name) => ({ name, description, inputSchema: { type: "object" } })),
    call: async () => ({ output: describeError(error), isError: true }),
    close() {},
  };
}

export async function listMcpTools(core: Core, row: McpServerRow) {
  const { tools, close } = await connectMcp(core, row);
  close();
  return tools.map(({ name, description = "" }) => ({ name, description }));
}
