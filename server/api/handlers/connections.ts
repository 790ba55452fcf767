import type { connectionRoutes } from "@/lib/contracts/connections";
import {
  createMcpServer,
  deleteMcpServer,
  getMcpServer,
  listMcpServers,
  updateMcpServer,
} from "../../agents/mcp-servers";
import {
  createProvider,
  deleteProvider,
  getProvider,
  listProviders,
  updateProvider,
} from "../../agents/providers";
import { attempt } from "../attempt";
import type { ApiDeps, Handlers } from "../handler";

export const connectionHandlers = (deps: ApiDeps): Handlers<typeof connectionRoutes> => ({
  createProvider: ({ actor, body }) => createProvider(deps, actor, body),
  listProviders: ({ actor, query }) => listProviders(deps, actor, query),
  getProvider: ({ actor, id }) => getProvider(deps.db, actor, id),
  updateProvider: ({ actor, id, body }) => updateProvider(deps, actor, id, body),
  deleteProvider: ({ actor, id }) => deleteProvider(deps, actor, id),
  async testProvider({ actor, id, body }) {
    const provider = await getProvider(deps.db, actor, id);
    return attempt(deps.runtimes.testProvider(provider, body.model));
  },

  createMcpServer: ({ actor, body }) => createMcpServer(deps, actor, body),
  listMcpServers: ({ actor, query }) => listMcpServers(deps, actor, query),
  updateMcpServer: ({ actor, id, body }) => updateMcpServer(deps, actor, id, body),
  deleteMcpServer: ({ actor, id }) => deleteMcpServer(deps, actor, id),
  async testMcpServer({ actor, id }) {
    const server = await getMcpServer(deps.db, actor, id);
    return attempt(deps.runtimes.listMcpTools(server).then((tools) => ({ tools })));
  },
});
