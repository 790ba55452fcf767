import type { AgentSpec, Skill } from "@/lib/contracts/agent-spec";
import { versionName } from "../../agents/versions";
import type { Config } from "../../core/config";
import { billingExtension, replayExtension, webSocketBinding } from "../extensions";

export interface CardSubject {
  agent: { spec: AgentSpec; number: number };
  profile: { inputModes: string[]; outputModes: string[]; skills: Skill[]; chargesTokens: boolean };
  /** Lists only these. Empty or absent for all. */
  skillIds?: string[];
  /** For anyone to read, and so without prices and examples. */
  isPublic?: boolean;
}

export const bearerScheme = { scheme: "bearer", description: "A key, or an access token got with one." };

export const oauthFlows = ({ a2aUrl }: Config) => ({
  clientCredentials: { tokenUrl: `${a2aUrl}/oauth/token`, scopes: {} },
});

export const httpInterfaces = ({ a2aUrl }: Config, protocolVersion: string) => [
  { url: `${a2aUrl}/rpc`, protocolBinding: "JSONRPC", protocolVersion },
  { url: `${a2aUrl}/rest`, protocolBinding: "HTTP+JSON", protocolVersion },
];

function interfaces(config: Config) {
  const { a2aUrl, BERTH_GRPC_PORT: port, BERTH_GRPC_ADDRESS: address } = config;
  const grpc = { url: address ?? `${new URL(a2aUrl).hostname}:${port}`, protocolBinding: "GRPC" };
  // Not ws://, which is another origin: Google ADK refuses a whole Card that lists one.
  const webSocket = { url: `${a2aUrl}/ws`, protocolBinding: webSocketBinding };
  return [
    ...httpInterfaces(config, "1.0"),
    ...(port ? [grpc, webSocket] : [webSocket]).map((each) => ({ ...each, protocolVersion: "1.0" })),
  ];
}

/** An A2A 1.0 Card, unsigned. The protocol wants its texts and lists not empty, so a blank one takes the name. */
export function buildCard(config: Config, { agent, profile, skillIds = [], isPublic = false }: CardSubject) {
  const { name, description, priceMicroUsd: price } = agent.spec;
  const priceMicroUsd = profile.chargesTokens
    ? price
    : { ...price, perMillionInputTokens: 0, perMillionOutputTokens: 0 };
  return {
    name,
    description: description || name,
    version: versionName(agent.number),
    supportedInterfaces: interfaces(config),
    capabilities: {
      streaming: true,
      pushNotifications: true,
      extendedAgentCard: true,
      extensions: [
        {
          uri: billingExtension,
          description: "A receipt in a task's metadata.berth, and a cap on its cost in a message's.",
          ...(!isPublic && { params: { priceMicroUsd } }),
        },
        {
          uri: replayExtension,
          description: "With Last-Event-ID, a stream resumes after that event, even if the task has ended.",
        },
      ],
    },
    securitySchemes: {
      bearer: { httpAuthSecurityScheme: bearerScheme },
      oauth: { oauth2SecurityScheme: { flows: oauthFlows(config) } },
    },
    securityRequirements: ["bearer", "oauth"].map((scheme) => ({ schemes: { [scheme]: {} } })),
    defaultInputModes: profile.inputModes,
    defaultOutputModes: profile.outputModes,
    skills: profile.skills
      .filter(({ id }) => skillIds.length === 0 || skillIds.includes(id))
      .map(({ examples, ...skill }) => ({
        ...skill,
        description: skill.description || skill.name,
        tags: skill.tags.length > 0 ? skill.tags : [skill.name],
        ...(!isPublic && examples.length > 0 && { examples }),
      })),
  };
}

export type Card = ReturnType<typeof buildCard>;
