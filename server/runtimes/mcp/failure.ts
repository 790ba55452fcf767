import { BerthError, describeError } from "../../core/errors";

/** What Berth itself has said of a request, however the client has wrapped it. No other way will fare better. */
export function refusalIn(error: unknown): BerthError | undefined {
  if (error instanceof BerthError) return error;
  return error instanceof Error ? refusalIn(error.cause) : undefined;
}

/** The client's errors speak to a programmer, and these words to an owner or a model. */
export async function describeFailure(error: unknown): Promise<string> {
  const { SdkError, SdkErrorCode, SdkHttpError } = await import("@modelcontextprotocol/client");
  const refusal = refusalIn(error);
  if (refusal) return refusal.message;

  const checkUrl = "Check the URL: that of an MCP server often ends in /mcp or /sse.";
  if (error instanceof SdkHttpError) {
    const answer = `It answered HTTP ${error.status}: ${String(error.data.text || error.statusText)}`;
    return [404, 405].includes(error.status) ? `${checkUrl} ${answer}` : answer;
  }
  const code = error instanceof SdkError && error.code;
  if (code === SdkErrorCode.ClientHttpUnexpectedContent) return `${checkUrl} ${describeError(error)}`;
  if (code === SdkErrorCode.CapabilityNotSupported)
    return "The tool asks for elicitation, sampling or roots, which Berth does not offer.";
  return describeError(error);
}
