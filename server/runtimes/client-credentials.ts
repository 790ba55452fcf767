/** Access tokens by OAuth's client credentials grant (RFC 6749, section 4.4). */
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { tryParseJson } from "@/lib/json";
import { BerthError, describeError } from "../core/errors";
import type { Outbound } from "../core/outbound";
import { hashToken } from "../core/secrets";
import { withoutSecrets } from "./upstream-error";

export interface ClientCredentials {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
  /** The server that the token is for, as RFC 8707 names it. */
  resource?: string;
}

/** Its message is fit for the owner. `isTransient` says that the same request may succeed later. */
export class TokenError extends BerthError {
  constructor(
    message: string,
    readonly isTransient: boolean,
  ) {
    super("upstream", message);
  }
}

const requestMs = 15_000;
const assumedLifeSeconds = 300;
const marginSeconds = 30;

const grant = z.object({
  access_token: z.string().regex(/^[!-~]+$/),
  expires_in: z.coerce.number().positive().catch(assumedLifeSeconds),
});
const refusal = z.object({ error: z.string(), error_description: z.string().optional().catch(undefined) });

type Grant = z.infer<typeof grant>;

const formEncoded = (text: string) => new URLSearchParams({ _: text }).toString().slice(2);

async function requestToken(fetch: typeof globalThis.fetch, credentials: ClientCredentials): Promise<Grant> {
  const { tokenUrl, clientId, clientSecret, scope, resource } = credentials;
  const basic = btoa(`${formEncoded(clientId)}:${formEncoded(clientSecret)}`);

  function failure(detail: string, isTransient: boolean) {
    const masked = withoutSecrets(detail, [basic, clientSecret, formEncoded(clientSecret)]);
    return new TokenError(`No access token came from ${tokenUrl}: ${masked.slice(0, 300)}`, isTransient);
  }

  async function post(headers: Record<string, string>, fields: Record<string, string>) {
    const asked = {
      grant_type: "client_credentials",
      ...(scope && { scope }),
      ...(resource && { resource }),
    };
    try {
      const response = await fetch(tokenUrl, {
        method: "POST",
        headers: {
          accept: "application/json",
          "content-type": "application/x-www-form-urlencoded",
          ...headers,
        },
        body: new URLSearchParams({ ...asked, ...fields }).toString(),
      });
      const { status } = response;
      return {
        status,
        location: response.headers.get("location"),
        json: tryParseJson(await response.text()),
      };
    } catch (error) {
      throw failure(describeError(error), !(error instanceof BerthError));
    }
  }

  // Every server should take the secret in the header, but many have each client registered for one way alone.
  let reply = await post({ authorization: `Basic ${basic}` }, {});
  if ([400, 401, 403, 422].includes(reply.status)) {
    const second = await post({}, { client_id: clientId, client_secret: clientSecret });
    if (second.status !== 401) reply = second;
  }

  const { status, location, json } = reply;
  const granted = status < 300 && grant.safeParse(json).data;
  if (granted) return granted;
  if (status >= 300 && location) throw failure(`It redirects to ${location}. Give that URL instead.`, false);
  const { data: refused } = refusal.safeParse(json);
  const said = refused ? [refused.error, refused.error_description ?? []].flat().join(": ") : "no token";
  throw failure(`It answered ${status}, with ${said}`, status === 429 || status >= 500);
}

/** Requests that want the same token at once share one request for it. A failure is not kept. */
const tokens = new LRUCache<string, string, () => Promise<Grant>>({
  max: 1000,
  ttl: assumedLifeSeconds * 1000,
  ignoreFetchAbort: true,
  async fetchMethod(_key, _stale, { options, context: request }) {
    const { access_token: token, expires_in: life } = await request();
    options.ttl = Math.ceil(Math.max(life - marginSeconds, life / 2) * 1000);
    return token;
  },
});

/** `trusted` says that the admin saved this `tokenUrl`, so that it may be loopback or private. */
export function accessTokens(outbound: Outbound, credentials: ClientCredentials, trusted: boolean) {
  const { tokenUrl, clientId, clientSecret, scope, resource } = credentials;
  const key = hashToken(JSON.stringify([tokenUrl, clientId, clientSecret, scope, resource, trusted]));
  const fetch = outbound.fetcher({
    trustedUrls: trusted ? [tokenUrl] : [],
    timeoutMs: requestMs,
    maxBytes: 100_000,
  });

  return {
    /** A token with some life left in it. Throws a TokenError. */
    get: () => tokens.forceFetch(key, { context: () => requestToken(fetch, credentials) }),
    /** For a token that a server has refused. One that has replaced it meanwhile is kept. */
    drop(token: string): void {
      if (tokens.peek(key) === token) tokens.delete(key);
    },
  };
}

export type AccessTokens = ReturnType<typeof accessTokens>;
