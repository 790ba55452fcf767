import { createHash } from "node:crypto";
import type { AgentVersion } from "../../agents/agent-version";
import type { Config } from "../../core/config";
import type { Callers } from "../../callers/callers";
import { bearerScheme, buildCard, httpInterfaces, oauthFlows, type Card } from "./build-card";

/** `two-faced` is read by 0.3 and 1.0 clients alike. `protobuf-0.3` is what 0.3's HTTP+JSON binding answers with. */
export type CardShape = "pure" | "with-0.3" | "protobuf-0.3";

function olderFields(config: Config) {
  const interfaces = httpInterfaces(config, "0.3");
  return {
    protocolVersion: "0.3.0",
    url: `${config.a2aUrl}/rpc`,
    preferredTransport: "JSONRPC",
    additionalInterfaces: interfaces.map(({ url, protocolBinding }) => ({ url, transport: protocolBinding })),
    supportsAuthenticatedExtendedCard: true,
  };
}

const shapes: Record<CardShape, (card: Card, config: Config) => object> = {
  pure: (card) => card,

  "with-0.3": (card, config) => ({
    ...card,
    ...olderFields(config),
    supportedInterfaces: [...card.supportedInterfaces, ...httpInterfaces(config, "0.3")],
    securitySchemes: {
      bearer: { type: "http", ...bearerScheme, ...card.securitySchemes.bearer },
      oauth: { type: "oauth2", flows: oauthFlows(config), ...card.securitySchemes.oauth },
    },
    security: [{ bearer: [] }, { oauth: [] }],
  }),

  "protobuf-0.3"({ supportedInterfaces: _, securityRequirements, ...card }, config) {
    const { extendedAgentCard: _extended, ...capabilities } = card.capabilities;
    return { ...card, ...olderFields(config), capabilities, security: securityRequirements };
  },
};

export interface CardReader {
  agent: AgentVersion;
  skillIds?: string[];
  isPublic?: boolean;
}

export async function signedCard(
  { config, runtimes, signing }: Callers,
  reader: CardReader,
  shape: CardShape,
) {
  const { spec } = reader.agent;
  const built = buildCard(config, { ...reader, profile: runtimes.profile(spec, reader.agent.agentId) });
  const unsigned = shapes[spec.protocol.olderVersions ? shape : "pure"](built, config);
  const signatures = await signing.signCard(unsigned);
  // Signatures are randomised, so the tag is weak. It covers the signing key, which the header names.
  const hash = createHash("sha256").update(JSON.stringify([unsigned, signatures[0]?.protected]));
  return { card: { ...unsigned, signatures }, etag: `W/"${hash.digest("base64url").slice(0, 27)}"` };
}
