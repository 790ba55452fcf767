import { createRemoteJWKSet, jwtVerify } from "jose";
import { beforeAll, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { host, modelRuntime } from "@/test/support/hosting";
import { sendJson, startHttpServer } from "@/test/support/http-server";
import { startMcpServer } from "@/test/support/mcp-server";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startRemoteAgent } from "@/test/support/remote-agent";

const spans = [];
let berth, owner, model, mcp, remote, top, writer;

beforeAll(async () => {
  const collector = await startHttpServer((_, response, { resourceSpans }) => {
    spans.push(...resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)));
    sendJson(response, {});
  });
  berth = await startBerth({ OTEL_EXPORTER_OTLP_ENDPOINT: collector.url });
  owner = await signUp(berth.url);
  [model, mcp] = [await startModelServer(), await startMcpServer()];
  remote = await startRemoteAgent((_, say) => void say("Written"));

  const { id: serverId } = await owner.api.createMcpServer({ body: { name: "Tools", url: mcp.url } });
  writer = await host(owner, { kind: "remote", url: remote.url }, { name: "Writer" });
  const uses = { tools: [{ serverId, name: "add" }], delegateAgentIds: [writer.agent.id] };
  top = await host(owner, { ...(await modelRuntime(owner, model)), ...uses });
});

async function sendThroughChain(extra, headers) {
  const toolCalls = [
    { name: "add", input: { a: 1, b: 2 } },
    { name: "agent_writer", input: { message: "Write" } },
  ];
  model.play({ toolCalls }, "Done");
  expect(answerOf(await top.send("Go", extra, headers))).toBe("Done");
  return remote.sent().at(-1).headers;
}

test("the end user reaches a remote agent as a JWT that Berth's JWKS verifies, with the agents between", async () => {
  const grant = {
    workspaceId: owner.workspaceId,
    identity: { subject: "user-7", actors: [] },
    url: berth.url,
  };
  const received = await sendThroughChain(
    {},
    { "berth-identity": await berth.services.signing.issueIdentityToken(grant) },
  );

  const keys = createRemoteJWKSet(new URL(`${berth.url}/api/a2a/jwks.json`));
  const { payload } = await jwtVerify(received["berth-identity"], keys, {
    audience: new URL(remote.url).origin,
  });
  expect(payload).toMatchObject({ sub: "user-7", act: { sub: writer.agent.id, act: { sub: top.agent.id } } });
  expect(payload.exp - payload.iat).toBe(300);
});

test("a plain user name is not passed on as an identity", async () => {
  expect(await sendThroughChain({ metadata: { user: "user-7" } }, { "x-user": "user-7" })).not.toHaveProperty(
    "berth-identity",
  );
});

test("a caller's trace goes on through the model, the tool and the remote agent", async () => {
  const traceId = "0af7651916cd43dd8448eb211c80319c";
  const received = await sendThroughChain({}, { traceparent: `00-${traceId}-b7ad6b7169203331-01` });
  await berth.stop();

  const spanBehind = ({ traceparent }) =>
    spans.find(({ spanId }) => traceparent === `00-${traceId}-${spanId}-01`)?.name;
  expect([model.requests[0].headers, mcp.calls.at(-1).headers, received].map(spanBehind)).toEqual([
    "chat scripted",
    "execute_tool add",
    "invoke_agent",
  ]);
});
