import { accountRoutes } from "./accounts";
import { agentRoutes } from "./agents";
import { alertRoutes } from "./alerts";
import { caseRoutes } from "./cases";
import { customerRoutes } from "./customers";
import { connectorRoutes } from "./connectors";
import { deliveryRoutes } from "./deliveries";
import { draftRoutes } from "./drafts";
import { erasureRoutes } from "./erasure";
import { keyRoutes } from "./keys";
import { mcpServerRoutes } from "./mcp-servers";
import { modelPriceRoutes } from "./model-prices";
import { playgroundRoutes } from "./playground";
import { providerRoutes } from "./providers";
import { storageRoutes } from "./storage";
import { taskRoutes } from "./tasks";
import { teamRoutes } from "./team";
import { testRunRoutes } from "./test-runs";
import { triggerRoutes } from "./triggers";
import { usageRoutes } from "./usage";
import { workspaceFileRoutes } from "./workspace-file";

export const apiRoot = "/api/v1";

/** All of the management API. The router, the client and the OpenAPI document are made from this table. */
export const routes = {
  ...accountRoutes,
  ...teamRoutes,
  ...providerRoutes,
  ...modelPriceRoutes,
  ...mcpServerRoutes,
  ...agentRoutes,
  ...draftRoutes,
  ...caseRoutes,
  ...testRunRoutes,
  ...workspaceFileRoutes,
  ...connectorRoutes,
  ...playgroundRoutes,
  ...keyRoutes,
  ...customerRoutes,
  ...triggerRoutes,
  ...taskRoutes,
  ...erasureRoutes,
  ...storageRoutes,
  ...usageRoutes,
  ...deliveryRoutes,
  ...alertRoutes,
};

export type Routes = typeof routes;
export type RouteName = keyof Routes;
