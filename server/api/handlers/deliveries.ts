import type { deliveryRoutes } from "@/lib/contracts/deliveries";
import { noSuch } from "../../accounts/actor";
import { audit } from "../../accounts/audit";
import { getDelivery, listAttempts } from "../../push/deliveries";
import type { ApiDeps, Handlers } from "../handler";
import { withNames } from "../names";

export const deliveryHandlers = ({ db, push }: ApiDeps): Handlers<typeof deliveryRoutes> => ({
  async listDeliveries({ actor, query }) {
    const page = await listAttempts(db, actor.workspaceId, query);
    return { ...page, items: await withNames(db, page.items) };
  },
  async getDelivery({ actor, id }) {
    const [found] = await withNames(db, [await getDelivery(db, actor.workspaceId, id)]);
    return found ?? noSuch("delivery");
  },
  getDeliveryBody: ({ actor, id }) => push.bodyOf(actor.workspaceId, id),
  async redeliver({ actor, id }) {
    await push.redeliver(actor.workspaceId, id);
    await audit(db, actor, "delivery.repeat", id);
  },
});
