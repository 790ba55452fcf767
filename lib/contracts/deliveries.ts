/** The record of what webhooks were sent. A delivery is one event for one webhook, in one attempt or several. */
import { z } from "zod";
import { id } from "./fields";
import { defineRoutes, page, pageQuery, time, word } from "./route";

/** `stopped`: it never arrived, and cannot be sent, since its webhook or its key is no longer in use. */
export const deliveryStates = ["delivered", "retrying", "gave-up", "stopped"] as const;

const attempt = z.object({
  id: z.uuid(),
  httpStatus: z.int().nullable(),
  /** Null when the endpoint took it. */
  error: z.string().nullable(),
  durationMs: z.int(),
  createdAt: time,
});

/** An attempt, with its delivery as that stands now. */
export const delivery = attempt.extend({
  taskId: z.uuid(),
  url: z.string(),
  /** The event of the task that it carried. */
  seq: z.int(),
  /** The header `webhook-id`, which all attempts of a delivery share. */
  webhookId: z.string(),
  agentId: z.uuid(),
  agentName: z.string().nullable(),
  keyId: z.uuid(),
  keyName: z.string().nullable(),
  state: word(deliveryStates),
  attempts: z.int(),
  /** Null unless it is `retrying`. */
  nextAttemptAt: time.nullable(),
});

const deliveryQuery = pageQuery.extend({
  taskId: id.optional(),
  agentId: id.optional(),
  keyId: id.optional(),
  /** Of the attempt. */
  outcome: word(["delivered", "failed"]).optional(),
  /** Of its delivery. */
  state: word(deliveryStates).optional(),
  /** `last` lists each delivery once. */
  attempts: word(["all", "last"]).default("all"),
});

export const deliveryRoutes = defineRoutes({
  listDeliveries: {
    method: "GET",
    path: "/deliveries",
    access: "viewer",
    summary: "Attempts to deliver webhooks",
    query: deliveryQuery,
    response: page(delivery),
  },
  getDelivery: {
    method: "GET",
    path: "/deliveries/{id}",
    access: "viewer",
    summary: "An attempt, and the newest attempts at the same event",
    response: delivery.extend({ history: z.array(attempt) }),
  },
  getDeliveryBody: {
    method: "GET",
    path: "/deliveries/{id}/body",
    access: "viewer",
    summary: "What an attempt sent",
    response: z.object({ contentType: z.string(), body: z.string() }),
  },
  redeliver: {
    method: "POST",
    path: "/deliveries/{id}/redeliver",
    access: "member",
    summary: "Send an attempt's event again",
  },
});

export type Attempt = z.infer<typeof attempt>;
export type Delivery = z.infer<typeof delivery>;
export type DeliveryQuery = z.infer<typeof deliveryQuery>;
