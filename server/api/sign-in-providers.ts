import type { Core } from "../core/core";
import { github } from "./sign-in-github";
import { openId } from "./sign-in-openid";

/** The outside sign-ins that the operator has set up. */
export const outsideProviders = (core: Core) => [...github(core), ...openId(core)];
