import { startIndexing } from "../tasks/search/indexer";
import type { ApiDeps } from "./handler";
import { accountHandlers } from "./handlers/accounts";
import { agentHandlers } from "./handlers/agents";
import { alertHandlers } from "./handlers/alerts";
import { caseHandlers } from "./handlers/cases";
import { customerHandlers } from "./handlers/customers";
import { connectorHandlers } from "./handlers/connectors";
import { deliveryHandlers } from "./handlers/deliveries";
import { draftHandlers } from "./handlers/drafts";
import { erasureHandlers } from "./handlers/erasure";
import { keyHandlers } from "./handlers/keys";
import { mcpServerHandlers } from "./handlers/mcp-servers";
import { playgroundHandlers } from "./handlers/playground";
import { providerHandlers } from "./handlers/providers";
import { storageHandlers } from "./handlers/storage";
import { taskHandlers } from "./handlers/tasks";
import { teamHandlers } from "./handlers/team";
import { triggerHandlers } from "./handlers/triggers";
import { usageHandlers } from "./handlers/usage";
import { workspaceFileHandlers } from "./handlers/workspace-file";
import { createRouter } from "./router";
import { createFeed } from "./tasks/feed";

export interface Api {
  /** Serves /api/v1 and /api/auth. */
  handle(request: Request): Promise<Response>;
  /** Ends the live feeds, and stops indexing for search. */
  close(): Promise<void>;
}

export function createApi(deps: ApiDeps): Api {
  const feed = createFeed(deps);
  const indexing = startIndexing(deps, deps.tasks);
  const router = createRouter(deps, {
    ...accountHandlers(deps),
    ...teamHandlers(deps),
    ...providerHandlers(deps),
    ...mcpServerHandlers(deps),
    ...agentHandlers(deps),
    ...draftHandlers(deps),
    ...caseHandlers(deps),
    ...workspaceFileHandlers(deps),
    ...connectorHandlers(deps),
    ...playgroundHandlers(deps),
    ...keyHandlers(deps),
    ...customerHandlers(deps),
    ...triggerHandlers(deps),
    ...storageHandlers(deps),
    ...taskHandlers(deps, feed),
    ...erasureHandlers(deps),
    ...usageHandlers(deps),
    ...deliveryHandlers(deps),
    ...alertHandlers(deps),
  });
  return {
    handle: async (request) => router.fetch(request),
    close: async () => void (await Promise.all([feed.close(), indexing.stop()])),
  };
}
