import { unescape } from "node:querystring";
import { Hono, type Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Log } from "../../core/log";
import { errorStatus, toBerthError } from "../../core/errors";
import type { AccessToken } from "../../signing/signing";

export interface Client {
  id: string;
  secret: string;
}

const maxBytes = 8192;

/** RFC 6749 fixes the shape of errors here. */
const refuse = (c: Context, status: ContentfulStatusCode, error: string, description: string) =>
  c.json({ error, error_description: description }, status);

/** From `Authorization: Basic`, whose two halves are form-encoded, or else from the form. */
export function clientOf(authorization: string | null | undefined, form = new URLSearchParams()): Client {
  const basic = /^\s*basic\s+(\S+)/i.exec(authorization ?? "")?.[1];
  const [id, secret] = basic
    ? Buffer.from(basic, "base64").toString().split(":").map(unescape)
    : [form.get("client_id"), form.get("client_secret")];
  return { id: id?.trim().toLowerCase() ?? "", secret: secret?.trim() ?? "" };
}

/** The token endpoint of the client credentials grant. */
export function createTokenEndpoint(log: Log, grant: (client: Client) => Promise<AccessToken>) {
  return new Hono()
    .use((c, next) => {
      c.header("cache-control", "no-store");
      return next();
    })
    .post(
      "*",
      bodyLimit({
        maxSize: maxBytes,
        onError: (c) => refuse(c, 413, "invalid_request", `A token request may have ${maxBytes} bytes.`),
      }),
      async (c) => {
        const form = new URLSearchParams((await c.req.text()).trim());
        const type = form.get("grant_type");
        if (!type)
          return refuse(c, 400, "invalid_request", "Send a form with grant_type=client_credentials.");
        if (type !== "client_credentials")
          return refuse(c, 400, "unsupported_grant_type", "The only grant_type is client_credentials.");
        const { token, expiresInSeconds } = await grant(clientOf(c.req.header("authorization"), form));
        return c.json({ access_token: token, token_type: "Bearer", expires_in: expiresInSeconds });
      },
    )
    .all("*", (c) => {
      c.header("allow", "POST");
      return refuse(c, 405, "invalid_request", "Ask for a token with POST.");
    })
    .onError((err, c) => {
      const { code, message, retryAfterSeconds } = toBerthError(err);
      if (code === "unauthenticated") {
        c.header("www-authenticate", 'Basic realm="berth"');
        return refuse(
          c,
          401,
          "invalid_client",
          "client_id must be the id of a live key, and client_secret that key.",
        );
      }
      if (code === "internal") log.error({ err }, "A token request failed");
      if (retryAfterSeconds) c.header("retry-after", String(retryAfterSeconds));
      return refuse(
        c,
        errorStatus[code],
        retryAfterSeconds ? "temporarily_unavailable" : "server_error",
        message,
      );
    });
}
