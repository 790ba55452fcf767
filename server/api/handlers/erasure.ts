import type { erasureRoutes } from "@/lib/contracts/erasure";
import { noSuch, type Actor } from "../../accounts/actor";
import { audit } from "../../accounts/audit";
import type { ErasureRequest } from "../../tasks/engine";
import type { ApiDeps, Handlers } from "../handler";
import { namesOf } from "../tasks/act";

export function erasureHandlers(deps: ApiDeps): Handlers<typeof erasureRoutes> {
  async function erase({ workspaceId }: Actor, of: ErasureRequest["of"], record: ErasureRequest["record"]) {
    await deps.tasks.erase({ workspaceId, of, record });
    // The keys' inspectors are off now.
    deps.auth.forget();
  }

  return {
    async eraseTask({ actor, id }) {
      const names = await namesOf(deps, actor, id);
      await erase(actor, { task: id }, (tx) => audit(tx, actor, "task.erase", id, names));
    },
    // The entry names the context by its task, since a context's id is the caller's own text.
    async eraseContext({ actor, id }) {
      const names = await namesOf(deps, actor, id);
      await erase(actor, { contextOf: id }, (tx, found) =>
        audit(tx, actor, "context.erase", id, { ...names, ...found }),
      );
    },
    async eraseCustomerData({ actor, id }) {
      const where = { id, workspaceId: actor.workspaceId };
      const { name } = (await deps.db.customer.findUnique({ where })) ?? noSuch("customer");
      await erase(actor, { customer: id }, (tx, found) =>
        audit(tx, actor, "customer.erase", id, { name, ...found }),
      );
    },
  };
}
