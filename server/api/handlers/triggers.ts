import type { triggerRoutes } from "@/lib/contracts/triggers";
import type { Actor } from "../../accounts/actor";
import { requireAgent } from "../../agents/read-agents";
import { getTrigger, listTriggers } from "../../triggers/read-triggers";
import { listRuns } from "../../triggers/runs";
import {
  createTrigger,
  deleteTrigger,
  rotateTrigger,
  updateTrigger,
  type Saved,
} from "../../triggers/save-trigger";
import { requireTrigger } from "../../triggers/trigger";
import type { ApiDeps, Handlers } from "../handler";

export function triggerHandlers(deps: ApiDeps): Handlers<typeof triggerRoutes> {
  const { db, auth, signing, triggers } = deps;

  async function show(actor: Actor, { id, url, secretHash }: Saved) {
    // A save may have revoked a key.
    auth.forget();
    const webhookSecret = secretHash && signing.webhookSecret(secretHash);
    return { ...(await getTrigger(db, actor, id)), url, webhookSecret };
  }

  return {
    createTrigger: async ({ actor, id, body, warn }) =>
      show(actor, await createTrigger(deps, actor, id, body, warn)),
    async listTriggers({ actor, id, query }) {
      await requireAgent(db, actor, id);
      return listTriggers(db, actor, id, query);
    },
    getTrigger: ({ actor, id }) => getTrigger(db, actor, id),
    updateTrigger: async ({ actor, id, body, warn }) =>
      show(actor, await updateTrigger(deps, actor, id, body, warn)),
    deleteTrigger: ({ actor, id }) => deleteTrigger(deps, actor, id).then(() => auth.forget()),
    rotateTrigger: async ({ actor, id }) => show(actor, await rotateTrigger(deps, actor, id)),
    runTrigger: ({ actor, id, body }) => triggers.runNow(actor, id, body.sample),
    async listTriggerRuns({ actor, id, query }) {
      await requireTrigger(db, actor, id);
      return listRuns(db, id, query);
    },
  };
}
