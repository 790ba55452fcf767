/**
 * What the operator can do to an account while Berth runs. The embedded store takes one process, so there a
 * command asks the server to do it. Both messages are sealed, which shows that each side has BERTH_SECRET.
 */
import { createResetLink, resetPassword } from "../accounts/password-reset";
import type { Config } from "../core/config";
import type { Core } from "../core/core";
import { OperatorError, toBerthError } from "../core/errors";
import { answerAsHolder, askHolder } from "../core/folder-lock";
import { findSecret, wrongSecret } from "../core/instance-secret";
import { createSecrets } from "../core/secrets";
import { existingStore, withCore } from "./store";

const operations = { createResetLink, resetPassword };

type Operations = typeof operations;
type Name = keyof Operations;
type Arguments<N extends Name> = Parameters<Operations[N]> extends [Core, ...infer Rest] ? Rest : never;

interface Request {
  name: Name;
  args: unknown[];
}

interface Reply {
  result?: unknown;
  error?: string;
}

const run = (core: Core, { name, args }: Request): Promise<unknown> =>
  Reflect.apply(operations[name], undefined, [core, ...args]);

/** The one reply that is not sealed. */
const cannotOpen = "wrong secret";

export function serveOperations(core: Core): void {
  const { config, log, secrets } = core;
  if (config.DATABASE_URL) return;

  function refusal(err: unknown): Reply {
    const { code, message } = toBerthError(err);
    if (code === "internal") log.error({ err }, "An operator's command failed");
    return { error: message };
  }

  answerAsHolder(config.BERTH_DATA_DIR, async (question) => {
    let request: Request;
    try {
      request = JSON.parse(secrets.open(question));
    } catch {
      return cannotOpen;
    }
    return secrets.seal(JSON.stringify(await run(core, request).then((result) => ({ result }), refusal)));
  });
}

/** Undefined if no server has the embedded store open. */
async function askServer(config: Config, request: Request): Promise<Reply | undefined> {
  const secrets = createSecrets((await findSecret(config)) ?? "");
  const answer = await askHolder(config.BERTH_DATA_DIR, secrets.seal(JSON.stringify(request)));
  if (answer === cannotOpen) throw wrongSecret();
  return answer ? JSON.parse(secrets.open(answer)) : undefined;
}

export async function operate<N extends Name>(name: N, ...args: Arguments<N>) {
  const config = existingStore();
  const reply = config.DATABASE_URL ? undefined : await askServer(config, { name, args });
  if (reply?.error) throw new OperatorError(reply.error);
  const result = reply ? reply.result : await withCore(config, (core) => run(core, { name, args }));
  return result as Awaited<ReturnType<Operations[N]>>;
}
