/** What lets an A2A server call its agent's models through Berth, for one turn of one task. */
import { createHmac, timingSafeEqual } from "node:crypto";
import { stringify as uuidFrom } from "uuid";
import type { Core } from "../../core/core";
import { tokenPrefixes } from "../../core/secrets";
import type { StepInput } from "../../tasks/runtime";

export interface TurnRef {
  workspaceId: string;
  taskId: string;
  turn: number;
}

const sign = ({ secrets }: Pick<Core, "secrets">, claim: string) =>
  createHmac("sha256", secrets.derive("model keys")).update(claim).digest("hex").slice(0, 32);

/**
 * The key names its turn, and is stored nowhere: any replica can check it, and it is the same for whichever worker
 * takes the turn over. It goes in a header, since servers keep a message's metadata and give it back.
 */
export function modelHeaders(
  core: Pick<Core, "config" | "secrets">,
  { agent, taskId, turn }: Pick<StepInput, "agent" | "taskId" | "turn">,
): Record<string, string> {
  if (!agent.spec.models?.length) return {};
  const claim = (agent.workspaceId + taskId).replaceAll("-", "") + turn.toString(16).padStart(8, "0");
  return {
    "Berth-Model-Url": `${core.config.callersUrl}/models/v1`,
    "Berth-Model-Key": tokenPrefixes.model + claim + sign(core, claim),
  };
}

const keyShape = new RegExp(`^${tokenPrefixes.model}([0-9a-f]{72})([0-9a-f]{32})$`);

/** Undefined unless Berth made the key. Whether its turn still runs is for the task to say. */
export function readModelKey(core: Pick<Core, "secrets">, key: string): TurnRef | undefined {
  const [, claim, signature] = keyShape.exec(key) ?? [];
  if (!claim || !signature || !timingSafeEqual(Buffer.from(signature), Buffer.from(sign(core, claim))))
    return undefined;
  const bytes = Buffer.from(claim, "hex");
  return { workspaceId: uuidFrom(bytes), taskId: uuidFrom(bytes, 16), turn: bytes.readUInt32BE(32) };
}
