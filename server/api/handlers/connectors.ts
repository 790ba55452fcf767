import type { connectorRoutes } from "@/lib/contracts/connectors";
import {
  createConnectorToken,
  listConnectorTokens,
  revokeConnectorToken,
} from "../../agents/connector-tokens";
import { listConnectors } from "../../agents/connectors";
import type { ApiDeps, Handlers } from "../handler";

export const connectorHandlers = (deps: ApiDeps): Handlers<typeof connectorRoutes> => ({
  createConnectorToken: ({ actor, id, body, warn }) => createConnectorToken(deps, actor, id, body.name, warn),
  listConnectorTokens: ({ actor, id, query }) => listConnectorTokens(deps, actor, id, query),
  async revokeConnectorToken({ actor, id }) {
    await revokeConnectorToken(deps, actor, id);
    deps.runtimes.connectors.emit("revoked", id);
  },
  listConnectors: ({ actor, id, query }) => listConnectors(deps, actor, id, query),
});
