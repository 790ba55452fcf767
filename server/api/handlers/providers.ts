import type { providerRoutes } from "@/lib/contracts/providers";
import {
  createProvider,
  deleteProvider,
  getProvider,
  listProviders,
  updateProvider,
} from "../../agents/providers";
import { attempt } from "../attempt";
import type { ApiDeps, Handlers } from "../handler";

export const providerHandlers = (deps: ApiDeps): Handlers<typeof providerRoutes> => ({
  createProvider: ({ actor, body }) => createProvider(deps, actor, body),
  listProviders: ({ actor, query }) => listProviders(deps, actor, query),
  getProvider: ({ actor, id }) => getProvider(deps.db, actor, id),
  updateProvider: ({ actor, id, body }) => updateProvider(deps, actor, id, body),
  deleteProvider: ({ actor, id }) => deleteProvider(deps, actor, id),
  async testProvider({ actor, id, body }) {
    const provider = await getProvider(deps.db, actor, id);
    return attempt(deps.runtimes.testProvider(provider, body));
  },
});
