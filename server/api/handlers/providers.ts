import type { modelPriceRoutes } from "@/lib/contracts/model-prices";
import type { providerRoutes } from "@/lib/contracts/providers";
import { getModelPrice } from "../../agents/model-prices";
import {
  createProvider,
  deleteProvider,
  getProvider,
  listProviders,
  updateProvider,
} from "../../agents/providers";
import { attempt } from "../attempt";
import type { ApiDeps, Handlers } from "../handler";

export const providerHandlers = (
  deps: ApiDeps,
): Handlers<typeof providerRoutes & typeof modelPriceRoutes> => ({
  createProvider: ({ actor, body, warn }) => createProvider(deps, actor, body, warn),
  listProviders: ({ actor, query }) => listProviders(deps, actor, query),
  getProvider: ({ actor, id }) => getProvider(deps.db, actor, id),
  getModelPrice: async ({ actor, id, query }) =>
    getModelPrice(await getProvider(deps.db, actor, id), query.model),
  updateProvider: ({ actor, id, body, warn }) => updateProvider(deps, actor, id, body, warn),
  deleteProvider: ({ actor, id, warn }) => deleteProvider(deps, actor, id, warn),
  async testProvider({ actor, id, body }) {
    const provider = await getProvider(deps.db, actor, id);
    return attempt(deps.runtimes.testProvider(provider, body));
  },
});
