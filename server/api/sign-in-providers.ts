import type { GithubProfile } from "next-auth/providers/github";
import type { OAuthConfig } from "next-auth/providers/oauth";
import type { Config } from "../core/config";
import { requireDefault } from "./require-default";

type GithubModule = typeof import("next-auth/providers/github");

interface OidcClaims {
  sub: string;
  email?: string;
  email_verified?: boolean;
}

function github({ BERTH_GITHUB_CLIENT_ID: clientId, BERTH_GITHUB_CLIENT_SECRET: clientSecret }: Config) {
  if (!clientId || !clientSecret) return [];
  return [
    requireDefault<GithubModule>("next-auth/providers/github")<GithubProfile>({ clientId, clientSecret }),
  ];
}

function oidc(config: Config): OAuthConfig<OidcClaims>[] {
  const {
    BERTH_OIDC_ISSUER: issuer,
    BERTH_OIDC_CLIENT_ID: clientId,
    BERTH_OIDC_CLIENT_SECRET: clientSecret,
  } = config;
  if (!issuer) return [];
  return [
    {
      id: "oidc",
      name: "Single sign-on",
      type: "oauth",
      wellKnown: `${issuer.replace(/\/+$/, "")}/.well-known/openid-configuration`,
      authorization: { params: { scope: "openid email" } },
      idToken: true,
      checks: ["pkce", "state", "nonce"],
      clientId,
      clientSecret,
      // A subject is unique only at its issuer, and the operator may change issuers.
      profile: ({ sub, email, email_verified }) => ({
        id: `${new URL(issuer).href.replace(/\/+$/, "")} ${sub}`,
        email: email_verified === false ? null : email,
      }),
    },
  ];
}

/** The outside sign-ins that the operator has set up. */
export const outsideProviders = (config: Config) => [...github(config), ...oidc(config)];
