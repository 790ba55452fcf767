import { randomUUID } from "node:crypto";
import { sendJson } from "./http-server";
import { startReceiver } from "./receiver";

export const githubApp = { BERTH_GITHUB_CLIENT_ID: "github-app", BERTH_GITHUB_CLIENT_SECRET: "secret" };

interface GithubUser {
  id: number;
  /** The public address, which most people do not have. */
  email?: string;
  emails?: { email: string; primary?: boolean; verified: boolean }[];
}

/** GitHub's web flow and the two API routes that follow it, with the refusals of its documentation. */
export async function startGithub(callbackUrl: string) {
  const codes = new Map<string, { user: GithubUser; scope: string }>();
  const tokens = new Map<string, { user: GithubUser; scope: string }>();

  function redeem(form: URLSearchParams, authorization = "") {
    const client =
      atob(authorization.replace(/^Basic /, "")) || `${form.get("client_id")}:${form.get("client_secret")}`;
    if (client !== Object.values(githubApp).join(":")) return { error: "incorrect_client_credentials" };
    if ((form.get("redirect_uri") ?? callbackUrl) !== callbackUrl) return { error: "redirect_uri_mismatch" };
    const grant = codes.get(form.get("code"));
    if (!codes.delete(form.get("code"))) return { error: "bad_verification_code" };
    const token = `gho_${randomUUID()}`;
    tokens.set(token, grant);
    return { access_token: token, token_type: "bearer", scope: grant.scope.replaceAll(" ", ",") };
  }

  const { url } = await startReceiver(({ path, headers, body }, response) => {
    if (path === "/login/oauth/access_token") {
      // A refusal is a 200 too, and JSON comes only on request.
      const reply = redeem(new URLSearchParams(body), headers.authorization);
      if (headers.accept?.includes("application/json")) return sendJson(response, reply);
      return void response.end(String(new URLSearchParams(reply)));
    }
    if (!headers["user-agent"]) return 403;
    const { user, scope } = tokens.get(headers.authorization?.replace(/^(Bearer|token) /, "")) ?? {};
    if (!user) return sendJson(response, { message: "Bad credentials" }, 401);
    if (path === "/user")
      return sendJson(response, { id: user.id, login: `user${user.id}`, email: user.email ?? null });
    return path === "/user/emails" && scope.includes("user:email")
      ? sendJson(response, user.emails ?? [])
      : 404;
  });

  return {
    url,
    /** What the user's visit to the authorization page ends with: the URL that their browser is sent back to. */
    authorize({ origin, searchParams: asked }: URL, user: GithubUser): URL {
      const known = asked.get("client_id") === githubApp.BERTH_GITHUB_CLIENT_ID;
      if (origin !== url || !known || asked.get("redirect_uri") !== callbackUrl)
        throw new Error("GitHub refuses that");
      const code = randomUUID();
      codes.set(code, { user, scope: asked.get("scope") });
      const iss = "https://github.com/login/oauth";
      return new URL(`${callbackUrl}?${new URLSearchParams({ code, state: asked.get("state"), iss })}`);
    },
  };
}
