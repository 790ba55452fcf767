import { randomUUID } from "node:crypto";
import type { AgentCard, AgentInterface } from "@a2a-js/sdk";
import { TaskNotFoundError } from "@a2a-js/sdk/errors";
import { describeError } from "../../core/errors";
import { callerKey, clientFor } from "../agent-client";
import { findingsOf, type Finding } from "./finding";

const { ok, warning, problem } = findingsOf("endpoint");

/** Asks for a task that does not exist. "Not found" proves the path, the key and the version, and costs nothing. */
async function checkEndpoint(card: AgentCard, endpoint: AgentInterface): Promise<Finding> {
  const name = `${endpoint.protocolBinding} ${endpoint.protocolVersion} at ${endpoint.url}`;
  let answer: Response | undefined;
  const client = await clientFor(
    { ...card, supportedInterfaces: [endpoint] },
    (response) => (answer = response),
  );
  const error: unknown = await client
    .getTask({ tenant: "", id: randomUUID() }, { signal: AbortSignal.timeout(15_000) })
    .catch((thrown) => thrown);

  if (answer?.redirected)
    return problem(`${name} redirects, which loses the key or the message with most clients.`);
  if (error instanceof TaskNotFoundError || !(error instanceof Error)) return ok(`${name} answers.`);
  const cause = describeError(error).replace(/\s+/g, " ").slice(0, 200);
  if (!answer) return problem(`${name} cannot be reached: ${cause}`);

  const { status } = answer;
  if (status === 401 || status === 403) {
    return callerKey()
      ? problem(`${name} refuses the key. It is wrong, or a gateway drops the Authorization header.`)
      : warning(`${name} needs a key. Set BERTH_KEY to check further.`);
  }
  if (/version|method.*(not found|unknown)|(unknown|no) method/i.test(`${error.name} ${cause}`)) {
    return problem(
      `${name} does not speak that version, or a gateway drops the A2A-Version header: ${cause}`,
    );
  }
  if (status === 404 || status === 405 || !answer.headers.get("content-type")?.includes("json")) {
    return problem(
      `${name} answers HTTP ${status}, and not in A2A. A gateway may drop the path, or the Card lacks its prefix.`,
    );
  }
  return problem(`${name} fails: ${cause}`);
}

export async function checkEndpoints(card: AgentCard): Promise<Finding[]> {
  const overHttp = card.supportedInterfaces.filter(({ protocolBinding }) =>
    /^(JSONRPC|HTTP\+JSON)$/i.test(protocolBinding),
  );
  if (overHttp.length === 0)
    return [warning("The Card offers neither JSON-RPC nor HTTP+JSON, which most clients need.")];
  return Promise.all(overHttp.map((endpoint) => checkEndpoint(card, endpoint)));
}
