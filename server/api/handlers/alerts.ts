import type { alertRoutes } from "@/lib/contracts/alerts";
import {
  createDestination,
  deleteDestination,
  listDestinations,
  rotateDestination,
  testDestination,
  updateDestination,
} from "../../alerts/destinations";
import { dismiss, getSettings, listRaised, updateSettings } from "../../alerts/raised";
import type { ApiDeps, Handlers } from "../handler";

export const alertHandlers = (deps: ApiDeps): Handlers<typeof alertRoutes> => ({
  createAlertDestination: ({ actor, body }) => createDestination(deps, actor, body),
  listAlertDestinations: ({ actor, query }) => listDestinations(deps, actor, query),
  updateAlertDestination: ({ actor, id, body }) => updateDestination(deps, actor, id, body),
  deleteAlertDestination: ({ actor, id }) => deleteDestination(deps, actor, id),
  rotateAlertDestination: ({ actor, id }) => rotateDestination(deps, actor, id),
  testAlertDestination: ({ actor, id }) => testDestination(deps, actor, id),

  listRaisedAlerts: ({ actor, query }) => listRaised(deps, actor, query),
  dismissAlert: ({ actor, id }) => dismiss(deps, actor, id),
  getAlertSettings: ({ actor }) => getSettings(deps.db, actor),
  updateAlertSettings: ({ actor, body }) => updateSettings(deps, actor, body),
});
