/** The record of what webhooks were sent. */
import { z } from "zod";
import { id } from "./fields";
import { defineRoutes, page, pageQuery, time, word } from "./route";

export const delivery = z.object({
  id: z.uuid(),
  taskId: z.uuid(),
  url: z.string(),
  /** The event of the task that it carried. */
  seq: z.int(),
  httpStatus: z.int().nullable(),
  /** Null when the endpoint took it. */
  error: z.string().nullable(),
  durationMs: z.int(),
  createdAt: time,
});

export const deliveryRoutes = defineRoutes({
  listDeliveries: {
    method: "GET",
    path: "/deliveries",
    access: "viewer",
    summary: "Attempts to deliver webhooks",
    query: pageQuery.extend({ taskId: id.optional(), outcome: word(["delivered", "failed"]).optional() }),
    response: page(delivery),
  },
  redeliver: {
    method: "POST",
    path: "/deliveries/{id}/redeliver",
    access: "member",
    summary: "Send an attempt's event again",
  },
});

export type Delivery = z.infer<typeof delivery>;
