import type { GithubEmail, GithubProfile } from "next-auth/providers/github";
import type { UserinfoEndpointHandler } from "next-auth/providers/oauth";
import type { Core } from "../core/core";
import { requireDefault } from "./require-default";

type GithubModule = typeof import("next-auth/providers/github");

export const githubUrls = { site: "https://github.com", api: "https://api.github.com" };

/** A profile shows only a public address. Of the private ones, next-auth would take an unverified one too. */
const readProfile: UserinfoEndpointHandler["request"] = async ({ client, tokens }) => {
  const token = tokens.access_token ?? "";
  const profile = await client.userinfo(token);
  if (profile.email) return profile;
  const response = await fetch(`${githubUrls.api}/user/emails`, {
    headers: { authorization: `Bearer ${token}` },
    signal: AbortSignal.timeout(10_000),
  });
  const verified = (response.ok ? ((await response.json()) as GithubEmail[]) : []).filter(
    (each) => each.verified,
  );
  return { ...profile, email: (verified.find((each) => each.primary) ?? verified[0])?.email };
};

export function github({ config }: Core) {
  const { BERTH_GITHUB_CLIENT_ID: clientId, BERTH_GITHUB_CLIENT_SECRET: clientSecret } = config;
  if (!clientId || !clientSecret) return [];
  return [
    requireDefault<GithubModule>("next-auth/providers/github")<GithubProfile>({
      clientId,
      clientSecret,
      authorization: { url: `${githubUrls.site}/login/oauth/authorize` },
      token: `${githubUrls.site}/login/oauth/access_token`,
      userinfo: { url: `${githubUrls.api}/user`, request: readProfile },
    }),
  ];
}
