import type { CallToolResult, ListToolsResult } from "@ai-sdk/mcp";
import { z } from "zod";
import type { Json } from "@/lib/content";
import type { Core } from "../../core/core";
import { upstreamError } from "../upstream-error";
import type { ToolResult } from "../../tasks/runtime";

export interface McpServerRow {
  name: string;
  url: string;
  sealedHeaders: string | null;
  trusted: boolean;
}

const handshakeMs = 30_000;
const toolCallMs = 600_000;
const maxPages = 20;
/** A result goes into every later prompt of its task. */
const maxResultChars = 100_000;

const contentItem = z.object({
  type: z.string(),
  text: z.string().optional(),
  uri: z.string().optional(),
  resource: z.object({ text: z.string().optional() }).optional(),
});

const toolReply = z.object({
  content: z.array(contentItem).default([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().default(false),
});

function resultOf(reply: CallToolResult): ToolResult {
  const { content, structuredContent, isError } = toolReply.parse(reply);
  const lines = content.map(
    (item) => item.text ?? item.resource?.text ?? item.uri ?? `[${item.type} left out]`,
  );
  const text = lines.join("\n") || JSON.stringify(structuredContent ?? null);
  if (text.length <= maxResultChars) return { output: text, isError };
  return { output: `${text.slice(0, maxResultChars).toWellFormed()}\n[The rest was cut.]`, isError };
}

/** Opens a session over streamable HTTP, and learns the server's tools. */
export async function connectMcp(
  { config, secrets, outbound }: Core,
  row: McpServerRow,
  signal?: AbortSignal,
) {
  const headers: Record<string, string> = row.sealedHeaders
    ? JSON.parse(secrets.open(row.sealedHeaders))
    : {};
  const credentials = Object.values(headers).map((value) => value.replace(/^(Bearer|Basic) /i, ""));
  const failure = (error: unknown) => upstreamError(`The MCP server ${row.name} failed`, error, credentials);
  const within = (ms: number) => AbortSignal.any([AbortSignal.timeout(ms), ...(signal ? [signal] : [])]);

  const guarded = outbound.fetcher({
    trustedUrls: row.trusted ? [row.url] : [],
    timeoutMs: toolCallMs,
    maxBytes: config.BERTH_MAX_OUTPUT_BYTES,
  });
  // The client has no headers for a single call. Calls are made one at a time, so these are the current one's.
  let callHeaders: Record<string, string> = {};
  const fetch: typeof guarded = (url, init) =>
    guarded(url, { ...init, headers: [...new Headers(init?.headers), ...Object.entries(callHeaders)] });

  const { createMCPClient } = await import("@ai-sdk/mcp");
  const client = await createMCPClient({
    clientName: "berth",
    transport: { type: "http", url: row.url, headers, fetch },
    initializationOptions: { signal: within(handshakeMs) },
    maxRetries: 0,
  }).catch((error) => Promise.reject(failure(error)));
  // Not waited for: a server that is slow to say goodbye must not hold up a task.
  const close = () => void client.close().catch(() => {});

  const tools: ListToolsResult["tools"] = [];
  try {
    let cursor: string | undefined;
    for (let page = 0; page === 0 || (cursor && page < maxPages); page++) {
      const listed = await client.listTools({ params: { cursor }, options: { signal: within(handshakeMs) } });
      tools.push(...listed.tools);
      cursor = listed.nextCursor;
    }
  } catch (error) {
    close();
    throw failure(error);
  }
  const callable = client.toolsFromDefinitions({ tools });

  async function call(name: string, input: Json, traceHeaders: Record<string, string>): Promise<ToolResult> {
    callHeaders = traceHeaders;
    try {
      const options = { toolCallId: name, messages: [], abortSignal: within(toolCallMs) };
      return resultOf((await callable[name]?.execute(input, options)) as CallToolResult);
    } catch (error) {
      signal?.throwIfAborted();
      return { output: failure(error).message, isError: true };
    } finally {
      callHeaders = {};
    }
  }

  return { tools, call, close };
}

export type McpSession = Awaited<ReturnType<typeof connectMcp>>;

export async function listMcpTools(core: Core, row: McpServerRow) {
  const { tools, close } = await connectMcp(core, row);
  close();
  return tools.map(({ name, description = "" }) => ({ name, description }));
}
