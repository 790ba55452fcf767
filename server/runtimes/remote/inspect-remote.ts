import { randomUUID } from "node:crypto";
import { agentSpec, skill, type Skill } from "@/lib/contracts/agent-spec";
import type { WantedAuth } from "@/lib/contracts/agents";
import type { Core } from "../../core/core";
import { essenceOf } from "../media-types";
import { anyMode } from "../runner";
import { chooseInterface, type RemoteInterface, type Version } from "./choose-interface";
import { createClient } from "./client";
import { connect, type Connection, type RemoteTarget } from "./connection";
import { describeWanted, wantedAuth } from "./wanted-auth";
import { findCard, type RemoteCard } from "./find-card";
import { isProblem, type RemoteError } from "./remote-error";

export interface RemoteReport {
  cardUrl: string;
  name: string;
  description: string;
  endpoint: string;
  protocolVersion: Version;
  binding: RemoteInterface["binding"];
  streaming: boolean;
  /** The ways in that the Card offers and Berth has, the Card's first choice first. */
  wantedAuth: WantedAuth[];
  /** These three are fit for an agent's spec as they are. */
  skills: Skill[];
  inputModes: string[];
  outputModes: string[];
  warnings: string[];
}

const oneLine = (text = "") =>
  text
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, 200)
    .toWellFormed();

function importSkills({ skills }: RemoteCard): Skill[] {
  const imported = skills.flatMap(({ id, name, description = "", tags, examples }) => {
    const fitted = skill.safeParse({
      id: oneLine(id ?? name),
      name: oneLine(name ?? id),
      description: description.slice(0, 2000),
      tags: tags.map(oneLine).filter(Boolean).slice(0, 20),
      examples: examples.map((example) => example.slice(0, 2000)).slice(0, 20),
    });
    return fitted.data ?? [];
  });
  return [...new Map(imported.map((each) => [each.id, each])).values()].slice(0, 100);
}

/** Anything, unless there are some and every one of them is a media type. */
const importModes = (modes: string[]) =>
  agentSpec.shape.inputModes.safeParse([...new Set(modes.map(essenceOf))]).data ?? anyMode;

export const profileOfCard = (card: RemoteCard) => ({
  skills: importSkills(card),
  inputModes: importModes(card.defaultInputModes),
  outputModes: importModes(card.defaultOutputModes),
});

/**
 * Asks for a task that does not exist, which starts no work and shows whether the endpoint is there and
 * lets Berth in. Gives a version only where the server speaks another than its Card says.
 */
async function tryEndpoint(
  connection: Connection,
  remote: RemoteInterface,
): Promise<{ version?: Version; warning?: string }> {
  const client = createClient(connection, remote);
  let failure: RemoteError | undefined;
  // The two older versions ask for a task in the same words.
  for (const version of client.versions.filter((each, i) => i === 0 || each !== "0.1")) {
    const error = await client
      .get({ version, taskId: randomUUID() }, { withinMs: 10_000 })
      .catch((error: unknown) => error);
    if (isProblem(error, "unauthorized")) return { warning: error.message };
    if (!isProblem(error, "unreachable", "not-understood")) return { version: failure && version };
    failure ??= error;
    if (error.problem === "unreachable") break;
  }
  return {
    warning: `Asking for a task failed. ${failure?.message} If the Card names the wrong address, set the endpoint.`,
  };
}

export async function inspectRemote(core: Core, target: RemoteTarget): Promise<RemoteReport> {
  const connection = connect(core, target);
  const found = await findCard(connection);
  const { card } = found;
  const remote = chooseInterface(found, target);
  const profile = profileOfCard(card);
  const wanted = wantedAuth(found);
  const { version = remote.version, warning } = await tryEndpoint(connection, remote);

  const warnings = [
    warning,
    !connection.isSaved(remote.url) &&
      `The Card sends calls to ${remote.url}, which is on another origin. No credentials go there unless you set it as the endpoint.`,
    wanted.isRequired &&
      !target.auth &&
      `The Card asks for credentials, and no token is set. ${describeWanted(wanted.ways)}`,
    !version && "The Card names no protocol version. Berth will try 0.3, and then tasks/send.",
    profile.skills.length === 0 && "The Card lists no skills.",
  ];
  return {
    cardUrl: found.cardUrl,
    name: oneLine(card.name),
    description: card.description?.slice(0, 4000) ?? "",
    endpoint: remote.url,
    protocolVersion: version ?? "0.3",
    binding: remote.binding,
    streaming: remote.streaming,
    wantedAuth: wanted.ways,
    ...profile,
    warnings: warnings.filter((warning) => typeof warning === "string"),
  };
}
