/**
 * The conformance suite sends no key, and calls tools and fills in forms by names of its own. This adds the key,
 * and turns each such call into a message for the agent. It leaves all else, and every response, as it is.
 */
import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { tryParseJson } from "@/lib/json";
import { onCleanUp } from "@/test/support/cleanup";

const tool = "ask_fixtures";

function fillIn(reply) {
  if (reply?.content) reply.content = { answer: JSON.stringify(reply.content) };
}

function adapt(body: string, headers): string {
  const message = tryParseJson(body);
  if (!message) return body;
  const { method, params, result } = message;
  [result, ...Object.values(params?.inputResponses ?? {})].forEach(fillIn);
  if (method === "tools/call" && params.name !== tool) {
    if (headers["mcp-name"] === params.name) headers["mcp-name"] = tool;
    const { name, arguments: given } = params;
    Object.assign(params, { name: tool, arguments: { message: JSON.stringify({ name, arguments: given }) } });
  }
  return JSON.stringify(message);
}

export async function startAdapter(port: number, berthUrl: string, key: string) {
  const server = createServer(async (incoming, outgoing) => {
    const {
      "content-length": _,
      "transfer-encoding": __,
      ...headers
    } = { ...incoming.headers, authorization: `Bearer ${key}` };
    const body = adapt(await text(incoming), headers);
    const upstream = request(berthUrl + incoming.url, { method: incoming.method, headers }, (response) =>
      response.pipe(outgoing.writeHead(response.statusCode, response.headers)),
    );
    upstream.on("error", () => outgoing.destroy()).end(body);
    outgoing.on("close", () => upstream.destroy());
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  onCleanUp(() => server.close().closeAllConnections());
}
