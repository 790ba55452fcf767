import { LRUCache } from "lru-cache";
import type { RemoteRuntimeSpec } from "@/lib/contracts/agent-spec";
import { accessOf, openAuth, rowsFor } from "../../agents/remote-access";
import type { AgentVersion } from "../../agents/agent-version";
import { revisionOf } from "../../agents/versions";
import type { Core } from "../../core/core";
import { withDeadline } from "../../core/deadline";
import { throughOutage } from "../../core/outage";
import { hashToken } from "../../core/secrets";
import type { Signing } from "../../signing/signing";
import { identityHeader } from "../../signing/tokens";
import type { StepInput } from "../../tasks/runtime";
import { anyMode, type Runner } from "../runner";
import { startCall } from "../tracing";
import { chooseInterface, type RemoteInterface } from "./choose-interface";
import { createClient } from "./client";
import { connect, type RemoteTarget } from "./connection";
import { findCard } from "./find-card";
import { modelHeaders } from "./model-access";
import { findRemoteTask } from "./remote-task";
import { isProblem } from "./remote-error";
import { remoteStep, requireSameAddress } from "./remote-step";
import { waits } from "./step";

export type RemoteDeps = Core & { signing: Pick<Signing, "issueIdentityToken"> };

/** Spares each task the search for the Card. An entry is dropped when a task fails. */
const interfaces = new LRUCache<string, RemoteInterface>({ max: 1000, ttl: 300_000 });

const keyOf = ({ agentId, number }: AgentVersion) => `${agentId}/${number}`;

/** The credentials and the trust go with the URLs that they were saved for. */
async function targetOf(
  { db, secrets }: Core,
  spec: RemoteRuntimeSpec,
  { agentId, number }: AgentVersion,
): Promise<RemoteTarget> {
  const { url, endpoint = null, streaming } = spec;
  const rows = await db.remoteAccess.findMany({ where: { agentId } });
  const access = accessOf(rowsFor(rows, !!revisionOf(number)), spec);
  return { url, endpoint, streaming, auth: openAuth(secrets, access), trusted: access?.trusted ?? false };
}

/** Signed anew for each request, since a task may outlast a token. */
export async function identityHeaders(
  deps: RemoteDeps,
  { agent, identity }: StepInput,
  url: string,
): Promise<Record<string, string>> {
  if (!identity) return {};
  const onward = { subject: identity.subject, actors: [...identity.actors, agent.agentId] };
  const token = await deps.signing.issueIdentityToken({
    workspaceId: agent.workspaceId,
    identity: onward,
    url,
  });
  return { [identityHeader]: token };
}

export function remoteRunner(deps: RemoteDeps, spec: RemoteRuntimeSpec): Runner {
  const fingerprint = () => hashToken(spec.url).slice(0, 12);

  async function reach(agent: AgentVersion, signal: AbortSignal) {
    const connection = connect(deps, await throughOutage(() => targetOf(deps, spec, agent), signal));
    const remote =
      interfaces.get(keyOf(agent)) ?? chooseInterface(await findCard(connection, signal), connection.target);
    interfaces.set(keyOf(agent), remote, { noUpdateTTL: true });
    return { connection, remote };
  }

  return {
    defaults: { inputModes: anyMode, outputModes: anyMode, skills: [] },
    chargesTokens: false,

    async *step(input, signal) {
      const { span, headers, fail } = startCall("invoke_agent", {
        "gen_ai.operation.name": "invoke_agent",
        "server.address": new URL(spec.url).hostname,
      });
      try {
        requireSameAddress(input.transcript, fingerprint());
        const { connection, remote } = await reach(input.agent, signal);
        const headersFor = async () => ({
          ...headers,
          ...modelHeaders(deps, input),
          ...(await identityHeaders(deps, input, remote.url)),
        });
        const client = createClient(connection, remote, headersFor);
        const limits = { ...waits, progressBytes: deps.config.BERTH_MAX_OUTPUT_BYTES / 4 };
        yield* remoteStep({ client, remote: fingerprint(), input, signal, limits });
      } catch (error) {
        signal.throwIfAborted();
        fail(error);
        if (isProblem(error, "unsupported-content")) {
          return yield { type: "reject", reason: "The agent does not take this type of content." };
        }
        interfaces.delete(keyOf(input.agent));
        throw error;
      } finally {
        span.end();
      }
    },

    async abandon(agent, transcript) {
      const remoteTask = findRemoteTask(transcript, fingerprint());
      if (!remoteTask?.taskId || remoteTask.phase === "ended") return;
      const { connection, remote } = await withDeadline(60_000, undefined, (signal) => reach(agent, signal));
      await createClient(connection, remote).cancel(remoteTask.version, remoteTask.taskId);
    },
  };
}
