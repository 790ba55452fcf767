import { expect, test } from "vitest";
import { spawnBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { sendJson, startHttpServer } from "@/test/support/http-server";
import { issueModelKey } from "@/test/support/model-agent";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

test("a caller's trace goes on through the turn to the model, and reaches the collector by the time Berth stops", async () => {
  const exported = [];
  const collector = await startHttpServer((request, response, body) => {
    if (request.url === "/v1/traces") exported.push(...body.resourceSpans);
    sendJson(response, {});
  });
  const berth = await spawnBerth({ OTEL_EXPORTER_OTLP_ENDPOINT: collector.url });
  const model = await startModelServer();
  const key = await issueModelKey(await signUp(berth.url), model);

  const [traceId, callerSpanId] = ["ab".repeat(16), "cd".repeat(8)];
  const headers = { traceparent: `00-${traceId}-${callerSpanId}-01` };
  const task = await caller(key).send("Trace me", {}, headers);
  await berth.kill();

  expect(exported[0].resource.attributes).toContainEqual({
    key: "service.name",
    value: { stringValue: "berth" },
  });
  const spans = exported.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans));
  const [, modelTraceId, modelSpanId] = model.requests[0].headers.traceparent.split("-");
  expect(modelTraceId).toBe(traceId);

  const ancestors = (id) => {
    const span = spans.find(({ spanId }) => spanId === id);
    return span ? [...ancestors(span.parentSpanId), span] : [];
  };
  const path = ancestors(modelSpanId);
  expect(path.length).toBeGreaterThanOrEqual(2);
  expect(path[0].parentSpanId).toBe(callerSpanId);
  expect(JSON.stringify(path)).toContain(task.id);
  expect(JSON.stringify(spans)).not.toContain("Trace me");
});
