import { BerthError, describeError } from "../core/errors";
import { maskTokens } from "../core/secrets";

/** Servers quote a credential that they refuse, and an error is stored, logged and shown. */
export const withoutSecrets = (text: string, secrets: readonly (string | undefined)[]) =>
  secrets.reduce<string>(
    (masked, secret) => (secret ? masked.replaceAll(secret, "***") : masked),
    maskTokens(text),
  );

/** Another server's failure, in words for the owner. It keeps no `cause`, which could hold a credential. */
export function upstreamError(what: string, error: unknown, secrets: readonly (string | undefined)[]) {
  const detail = withoutSecrets(describeError(error), secrets).slice(0, 1000);
  return new BerthError("upstream", `${what}: ${detail}`);
}
