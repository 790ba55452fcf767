import type { SavedAuth } from "../../agents/remote-access";
import type { Outbound } from "../../core/outbound";
import { accessTokens, type TokenError } from "../client-credentials";
import { RemoteError } from "./remote-error";

type Headers = Record<string, string>;

interface Credentials {
  headers(): Promise<Headers>;
  /** Hears that these headers were refused. True if the next ones will be new. */
  renew(refused: Headers): boolean;
  /** All that must be kept out of errors. */
  secrets: ReadonlySet<string>;
}

const scheme = "Bearer ";

export function credentialsFor(outbound: Outbound, auth: SavedAuth | undefined): Credentials {
  if (!auth) return { headers: async () => ({}), renew: () => false, secrets: new Set() };
  if (auth.type !== "oauth") {
    const headers =
      auth.type === "header"
        ? { [auth.name.toLowerCase()]: auth.token }
        : { authorization: scheme + auth.token };
    // A header's value may begin with a scheme, which a server would not quote.
    const secrets = new Set([auth.token, auth.token.replace(/^\w+ /, "")]);
    return { headers: async () => headers, renew: () => false, secrets };
  }

  const tokens = accessTokens(outbound, auth, auth.trusted);
  const secrets = new Set([auth.clientSecret]);
  return {
    async headers() {
      const token = await tokens.get().catch(({ isTransient, message }: TokenError) => {
        throw new RemoteError(isTransient ? "unreachable" : "unauthorized", message);
      });
      secrets.add(token);
      return { authorization: scheme + token };
    },
    renew({ authorization }) {
      if (authorization) tokens.drop(authorization.slice(scheme.length));
      return Boolean(authorization);
    },
    secrets,
  };
}
