import { z } from "zod";
import { cronProblem, findTimeZone } from "../schedule";
import { taskStates } from "../task-state";
import { templateProblem } from "../template";
import { httpUrl, id, label } from "./fields";
import { keyChange } from "./keys";
import { amount, defineRoutes, page, pageQuery, time, word } from "./route";

const without =
  (problemOf: (text: string) => string | undefined) => (text: string, context: z.RefinementCtx) => {
    const message = problemOf(text);
    if (message) context.addIssue({ code: "custom", message });
  };

const text = z.string().max(20_000).regex(/\S/, "Must not be empty");

const overlaps = ["skip", "allow"] as const;
const signatures = ["standard-webhooks", "github"] as const;

/** What an owner sets, before any default. */
const fields = {
  name: label,
  enabled: z.boolean(),
  /** Is sent each task once it has ended or paused. */
  resultUrl: httpUrl.nullable(),
  cron: z
    .string()
    .trim()
    .max(200)
    .overwrite((typed) => typed.replace(/\s+/g, " "))
    .superRefine(without(cronProblem)),
  timeZone: z
    .string()
    .trim()
    .overwrite((typed) => findTimeZone(typed) ?? typed)
    .refine(findTimeZone, "Must be the name of a time zone, such as Europe/Berlin or UTC"),
  message: text,
  /** What a schedule does while its last run is still going. */
  overlap: word(overlaps),
  template: text.superRefine(without(templateProblem)).nullable(),
  signature: word(signatures).nullable(),
};

const common = {
  name: fields.name,
  enabled: fields.enabled.default(true),
  resultUrl: fields.resultUrl.default(null),
};

export const schedule = z.object({
  kind: z.literal("schedule"),
  ...common,
  cron: fields.cron,
  timeZone: fields.timeZone.default("UTC"),
  message: fields.message,
  overlap: fields.overlap.default("skip"),
});

export const webhook = z.object({
  kind: z.literal("webhook"),
  ...common,
  template: fields.template.default(null),
  signature: fields.signature.default(null),
});

/** All that says what a trigger does. It has no secret, no id and no state. */
export const triggerDefinition = z.discriminatedUnion("kind", [schedule, webhook]);

const keyChoice = {
  /** With null, or none at first, the trigger is issued a key of its own. */
  keyId: id.nullish(),
  /** For the key that is issued. */
  ...keyChange.pick({ customerId: true, budget: true, budgetMicroUsd: true }).shape,
};

/** What the sender signs with. It is never shown again. */
const secret = z.string().trim().min(1, "Must not be empty").max(1000).optional();

export const triggerInput = z.discriminatedUnion("kind", [
  schedule.extend(keyChoice),
  webhook.extend({ ...keyChoice, secret }),
]);

/** What is left out is kept. */
export const triggerChange = z.object({ ...fields, ...keyChoice, secret }).partial();

/** Why a run made no task. A sender's own words are never among them. */
export const skipReasons = {
  overlap: "The last run was still going.",
  "switched-off": "The trigger was switched off.",
  "agent-paused": "The agent was paused.",
  "key-ended": "The key was revoked or had expired.",
  signature: "The signature was missing or wrong.",
  "too-large": "The message was too large.",
  unreadable: "The body could not be made into a message.",
  "not-taken": "The agent does not take this kind of content.",
  "result-url": "Berth may not connect to the result URL.",
};
export type SkipReason = keyof typeof skipReasons;

export const triggerRun = z.object({
  id: z.uuid(),
  cause: word(["schedule", "webhook", "manual"]),
  /** The time of the schedule that it stands for. */
  scheduledFor: time.nullable(),
  /** Null if it was skipped, like `state`. */
  taskId: z.uuid().nullable(),
  state: word(taskStates).nullable(),
  costMicroUsd: amount,
  skipped: word(Object.keys(skipReasons) as [SkipReason, ...SkipReason[]]).nullable(),
  createdAt: time,
});

const shown = z.object({
  id: z.uuid(),
  agentId: z.uuid(),
  name: z.string(),
  enabled: z.boolean(),
  resultUrl: z.string().nullable(),
  keyId: z.uuid(),
  keyName: z.string(),
  /** The key was issued for it. */
  ownsKey: z.boolean(),
  /** What keeps it from getting work done now. */
  blockedBy: z.enum(["key-revoked", "key-expired", "agent-paused", "budget"]).nullable(),
  lastRun: triggerRun.nullable(),
  createdAt: time,
});

const shownWith = <More extends z.ZodRawShape>(more: More) =>
  z.discriminatedUnion("kind", [
    shown.extend(more).extend({
      kind: z.literal("schedule"),
      cron: z.string(),
      timeZone: z.string(),
      message: z.string(),
      overlap: z.enum(overlaps),
      nextRuns: z.array(time),
    }),
    shown.extend(more).extend({
      kind: z.literal("webhook"),
      template: z.string().nullable(),
      signature: z.enum(signatures).nullable(),
    }),
  ]);

export const trigger = shownWith({});

/** With what is shown once: a webhook's new URL, and what verifies the results of a newly issued key. */
export const savedTrigger = shownWith({ url: z.string().optional(), webhookSecret: z.string().optional() });

export const triggerRoutes = defineRoutes({
  createTrigger: {
    method: "POST",
    path: "/agents/{id}/triggers",
    access: "member",
    summary: "Add a schedule or an inbound webhook; a webhook's URL is shown this once",
    body: triggerInput,
    response: savedTrigger,
    status: 201,
    warns: true,
  },
  listTriggers: {
    method: "GET",
    path: "/agents/{id}/triggers",
    access: "viewer",
    summary: "An agent's triggers",
    query: pageQuery,
    response: page(trigger),
  },
  getTrigger: {
    method: "GET",
    path: "/triggers/{id}",
    access: "viewer",
    summary: "One trigger, with its last run and its next ones",
    response: trigger,
  },
  updateTrigger: {
    method: "PATCH",
    path: "/triggers/{id}",
    access: "member",
    summary: "Change a trigger, or switch it off or on",
    body: triggerChange,
    response: savedTrigger,
    warns: true,
  },
  deleteTrigger: {
    method: "DELETE",
    path: "/triggers/{id}",
    access: "member",
    summary: "Delete a trigger and revoke the key that was issued for it; its tasks stay",
  },
  rotateTrigger: {
    method: "POST",
    path: "/triggers/{id}/rotate",
    access: "member",
    summary: "Give a webhook a new URL; the old one stops working at once",
    response: savedTrigger,
  },
  runTrigger: {
    method: "POST",
    path: "/triggers/{id}/run",
    access: "member",
    summary: "Run a trigger now, even one that is off",
    /** For a webhook: the body to act on, as JSON or text. */
    body: z.object({ sample: z.string().default("{}") }),
    response: triggerRun,
    status: 201,
  },
  listTriggerRuns: {
    method: "GET",
    path: "/triggers/{id}/runs",
    access: "viewer",
    summary: "A trigger's runs, newest first",
    query: pageQuery,
    response: page(triggerRun),
  },
});

export type TriggerDefinition = z.infer<typeof triggerDefinition>;
export type ScheduleDefinition = z.infer<typeof schedule>;
export type WebhookDefinition = z.infer<typeof webhook>;
export type TriggerInput = z.infer<typeof triggerInput>;
export type TriggerChange = z.infer<typeof triggerChange>;
export type Trigger = z.infer<typeof trigger>;
export type SavedTrigger = z.infer<typeof savedTrigger>;
export type TriggerRun = z.infer<typeof triggerRun>;
