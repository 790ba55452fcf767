/** `/alerts` are the URLs that alerts go to, and `/raised-alerts` the alerts themselves. */
import { z } from "zod";
import { periods } from "./budgets";
import { httpUrl } from "./fields";
import { attempt, defineRoutes, page, pageQuery, time, word } from "./route";

export const alertTypes = [
  "budget.threshold",
  "budget.exhausted",
  "agent.failing",
  "agent.offline",
  "approval.waiting",
] as const;

const ofAgent = z.object({ agentId: z.uuid(), agentName: z.string() });

const budget = z.object({
  amountMicroUsd: z.number(),
  spentMicroUsd: z.number(),
  period: z.enum(periods),
  /** Such as 2030-01. Null for a lifetime budget. */
  month: z.string().nullable(),
});

const ofBudget = z.union([
  budget.extend({ customerId: z.uuid(), customerName: z.string() }),
  budget.extend({ keyId: z.uuid(), keyName: z.string(), ...ofAgent.shape }),
]);

const alertContent = z.discriminatedUnion("type", [
  z.object({ type: z.literal(["budget.threshold", "budget.exhausted"]), data: ofBudget }),
  z.object({
    type: z.literal("agent.failing"),
    data: ofAgent.extend({ failures: z.int(), taskId: z.uuid() }),
  }),
  z.object({ type: z.literal("agent.offline"), data: ofAgent.extend({ since: z.iso.datetime() }) }),
  z.object({ type: z.literal("approval.waiting"), data: ofAgent.extend({ taskId: z.uuid() }) }),
]);

const delivery = z.object({
  destinationId: z.uuid(),
  /** The rest of the URL may be a credential. */
  host: z.string(),
  state: z.enum(["queued", "delivered", "retrying", "gave-up"]),
  failures: z.int(),
  /** Of the last attempt. */
  error: z.string().nullable(),
  nextAttemptAt: time.nullable(),
});

const raisedAlert = z.object({
  id: z.uuid(),
  type: word(alertTypes),
  data: z.union(alertContent.options.map(({ shape }) => shape.data)),
  /** A line for people, and the page of the dashboard that has more. */
  text: z.string(),
  path: z.string(),
  state: z.enum(["open", "dismissed", "resolved"]),
  deliveries: z.array(delivery),
  createdAt: time,
  resolvedAt: time.nullable(),
});

const events = z
  .array(word(alertTypes))
  .min(1, "Must name at least one type of alert")
  .overwrite((named) => [...new Set(named)]);

const destinationInput = z.object({ url: httpUrl, events: events.default([...alertTypes]) });
const destinationChange = z.object({ url: httpUrl, events }).partial();

const destination = z.object({
  id: z.uuid(),
  url: z.string(),
  events: z.array(word(alertTypes)),
  createdAt: time,
});
const withSecret = destination.extend({ secret: z.string() });

const alertSettings = z.object({
  /** Of a budget, for `budget.threshold`. */
  thresholdPercent: z.int().min(1).max(100),
  /** For `agent.failing`. */
  failuresInARow: z.int().min(1).max(100),
  /** For `agent.offline`. */
  offlineSeconds: z.int().min(0).max(86_400),
});

export const alertRoutes = defineRoutes({
  createAlertDestination: {
    method: "POST",
    path: "/alerts",
    access: "member",
    summary: "Have alerts posted to a URL; its signing secret is shown this once",
    body: destinationInput,
    response: withSecret,
    status: 201,
  },
  listAlertDestinations: {
    method: "GET",
    path: "/alerts",
    access: "member",
    summary: "The URLs that alerts are posted to",
    query: pageQuery,
    response: page(destination),
  },
  updateAlertDestination: {
    method: "PATCH",
    path: "/alerts/{id}",
    access: "member",
    summary: "Change a destination's URL or its types of alert",
    body: destinationChange,
    response: destination,
  },
  deleteAlertDestination: {
    method: "DELETE",
    path: "/alerts/{id}",
    access: "member",
    summary: "Stop posting alerts to a URL",
  },
  rotateAlertDestination: {
    method: "POST",
    path: "/alerts/{id}/rotate",
    access: "member",
    summary: "Give a destination a new signing secret, at once",
    response: withSecret,
  },
  testAlertDestination: {
    method: "POST",
    path: "/alerts/{id}/test",
    access: "member",
    summary: "Post a signed test to a destination, once",
    response: attempt({}),
  },
  listRaisedAlerts: {
    method: "GET",
    path: "/raised-alerts",
    access: "viewer",
    summary: "The alerts that were raised, with their deliveries",
    query: pageQuery.extend({ type: word(alertTypes).optional(), state: word(["open"]).optional() }),
    response: page(raisedAlert),
  },
  dismissAlert: {
    method: "POST",
    path: "/raised-alerts/{id}/dismiss",
    access: "member",
    summary: "Take an alert out of the open ones",
  },
  getAlertSettings: {
    method: "GET",
    path: "/alert-settings",
    access: "viewer",
    summary: "When alerts are raised",
    response: alertSettings,
  },
  updateAlertSettings: {
    method: "PATCH",
    path: "/alert-settings",
    access: "member",
    summary: "Change when alerts are raised",
    body: alertSettings.partial(),
    response: alertSettings,
  },
});

export type AlertType = (typeof alertTypes)[number];
export type AlertContent = z.infer<typeof alertContent>;
export type RaisedAlert = z.infer<typeof raisedAlert>;
export type RaisedAlertQuery = z.infer<typeof alertRoutes.listRaisedAlerts.query>;
export type AlertDestination = z.infer<typeof destination>;
export type DestinationInput = z.infer<typeof destinationInput>;
export type DestinationChange = z.infer<typeof destinationChange>;
export type AlertSettings = z.infer<typeof alertSettings>;
