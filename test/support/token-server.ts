import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onCleanUp } from "./cleanup";
import { sendJson } from "./http-server";

const fromBasic = (header: string) =>
  atob(header.slice("Basic ".length))
    .split(":")
    .map((each) => new URLSearchParams(`_=${each}`).get("_"));

/**
 * An OAuth token endpoint with one client, which is registered for one `method` of authentication:
 * `basic` or `post`. `auth` is what an owner would save. Clearing `valid` revokes every token.
 */
export async function startTokenServer({ method = "basic", expiresIn = 3600 } = {}) {
  const client = { clientId: "berth client", clientSecret: "s3cret+/:é" };
  const valid = new Set<string>();
  const granted: Record<string, string>[] = [];

  const server = createServer(async (request, response) => {
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    const { authorization, "content-type": type } = request.headers;
    if (!type?.startsWith("application/x-www-form-urlencoded") || (authorization && form.client_secret))
      return sendJson(response, { error: "invalid_request" }, 400);
    const [id, secret] = authorization ? fromBasic(authorization) : [form.client_id, form.client_secret];
    if (
      method !== (authorization ? "basic" : "post") ||
      id !== client.clientId ||
      secret !== client.clientSecret
    )
      return sendJson(response, { error: "invalid_client", error_description: `Not ${secret}` }, 401);
    if (form.grant_type !== "client_credentials")
      return sendJson(response, { error: "unsupported_grant_type" }, 400);

    const token = randomUUID();
    valid.add(token);
    granted.push(form);
    sendJson(response, { access_token: token, token_type: "Bearer", expires_in: expiresIn });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close().closeAllConnections());

  const tokenUrl = `http://127.0.0.1:${server.address().port}/token`;
  return {
    auth: { type: "oauth" as const, tokenUrl, ...client },
    /** The form of each request that got a token. */
    granted,
    valid,
    accepts: (authorization = "") => valid.has(authorization.replace(/^Bearer /, "")),
  };
}
