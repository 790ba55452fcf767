import { context, propagation, SpanKind, SpanStatusCode, trace, type Attributes } from "@opentelemetry/api";
import { describeError } from "../core/errors";

const tracer = trace.getTracer("berth");

/**
 * The span of a call to another server, under the turn's. It is handed along rather than made
 * active, since a generator runs in the context of whoever resumes it.
 */
export function startCall(name: string, attributes: Attributes) {
  const span = tracer.startSpan(name, { kind: SpanKind.CLIENT, attributes });
  const headers: Record<string, string> = {};
  propagation.inject(trace.setSpan(context.active(), span), headers);
  return {
    span,
    /** `traceparent`, for the server to continue the trace. */
    headers,
    fail: (error: unknown) => span.setStatus({ code: SpanStatusCode.ERROR, message: describeError(error) }),
  };
}
