import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { describeError, OperatorError } from "../core/errors";

/** Its settings win over the environment's, as those of a systemd unit's EnvironmentFile do. */
export function loadSettingsFile(file: string): void {
  try {
    Object.assign(process.env, parseEnv(new TextDecoder().decode(readFileSync(file))));
  } catch (error) {
    throw new OperatorError(`Cannot read ${file}: ${describeError(error)}.`);
  }
}
