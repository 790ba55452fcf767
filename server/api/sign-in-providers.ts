import type { GithubProfile } from "next-auth/providers/github";
import type { Config } from "../core/config";
import type { Core } from "../core/core";
import { requireDefault } from "./require-default";
import { openId } from "./sign-in-openid";

type GithubModule = typeof import("next-auth/providers/github");

function github({ BERTH_GITHUB_CLIENT_ID: clientId, BERTH_GITHUB_CLIENT_SECRET: clientSecret }: Config) {
  if (!clientId || !clientSecret) return [];
  return [
    requireDefault<GithubModule>("next-auth/providers/github")<GithubProfile>({ clientId, clientSecret }),
  ];
}

/** The outside sign-ins that the operator has set up. */
export const outsideProviders = (core: Core) => [...github(core.config), ...openId(core)];
