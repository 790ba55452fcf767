import type { mcpServerRoutes } from "@/lib/contracts/mcp-servers";
import {
  createMcpServer,
  deleteMcpServer,
  getMcpServer,
  listMcpServers,
  updateMcpServer,
} from "../../agents/mcp-servers";
import { attempt } from "../attempt";
import type { ApiDeps, Handlers } from "../handler";

export const mcpServerHandlers = (deps: ApiDeps): Handlers<typeof mcpServerRoutes> => ({
  createMcpServer: ({ actor, body, warn }) => createMcpServer(deps, actor, body, warn),
  listMcpServers: ({ actor, query }) => listMcpServers(deps, actor, query),
  updateMcpServer: ({ actor, id, body, warn }) => updateMcpServer(deps, actor, id, body, warn),
  deleteMcpServer: ({ actor, id, warn }) => deleteMcpServer(deps, actor, id, warn),
  async testMcpServer({ actor, id }) {
    const server = await getMcpServer(deps.db, actor, id);
    return attempt(deps.runtimes.listMcpTools(server).then((tools) => ({ tools })));
  },
});
