import { z } from "zod";
import { card } from "./agents";
import { budget, budgetInput } from "./budgets";
import { httpUrl, id, label, microUsd } from "./fields";
import { origin } from "./origin";
import { amount, defineRoutes, instant, page, pageQuery, time } from "./route";
import { wireRecord } from "./wire";

/** What is left out of a change is kept. Null means no customer, no budget, no limit, or no expiry. */
export const keyChange = z
  .object({
    name: label,
    customerId: id.nullable(),
    budget: budgetInput.nullable(),
    /** The short way to say a lifetime budget. */
    budgetMicroUsd: microUsd.nullable(),
    requestsPerMinute: z.int32().min(1).nullable(),
    expiresAt: instant.nullable(),
    /** Empty for all of the agent's skills. */
    skillIds: z.array(label).max(100),
    /** It talks to its agent's draft, while there is one. */
    usesDraft: z.boolean(),
    /** The origins whose pages may call with the key from a browser. */
    allowedOrigins: z
      .array(origin)
      .max(100)
      .transform((origins) => [...new Set(origins)]),
  })
  .partial();

export const keyInput = keyChange.extend({ name: label });

export const issuerInput = z.object({
  issuer: label,
  jwksUrl: httpUrl,
  /** A token with this subject stands in for the key's secret. Without one, the issuer only vouches for end users. */
  subject: label.nullish(),
});

export const key = z.object({
  id: z.uuid(),
  agentId: z.uuid(),
  name: z.string(),
  hint: z.string(),
  status: z.enum(["active", "expired", "revoked"]),
  isPlayground: z.boolean(),
  /** Test cases are sent with it. */
  isTest: z.boolean(),
  usesDraft: z.boolean(),
  customerId: z.uuid().nullable(),
  customerName: z.string().nullable(),
  budget: budget.nullable(),
  /** For life, like `spentMicroUsd`. So it is null under a monthly budget. */
  budgetMicroUsd: amount.nullable(),
  spentMicroUsd: amount,
  heldMicroUsd: amount,
  requestsPerMinute: z.int().nullable(),
  skillIds: z.array(z.string()),
  allowedOrigins: z.array(z.string()),
  /** Set while the key has a chat link. */
  chatLinkCreatedAt: time.nullable(),
  trustedIssuer: z
    .object({ issuer: z.string(), jwksUrl: z.string(), subject: z.string().nullable(), audience: z.string() })
    .nullable(),
  /** Set while the secret from before the last rotation still works. */
  previousSecretExpiresAt: time.nullable(),
  /** Set while the wire inspector is on. */
  inspectUntil: time.nullable(),
  lastUsedAt: time.nullable(),
  expiresAt: time.nullable(),
  revokedAt: time.nullable(),
  createdAt: time,
});

/** `webhookSecret` verifies the key's webhooks, and changes with its secret. */
export const issuedKey = key.extend({ key: z.string(), cardUrl: z.string(), webhookSecret: z.string() });
export const rotatedKey = issuedKey.extend({ cardUrl: z.string().nullable() });

export const rotation = z.object({
  /** How long the old secret goes on working. */
  graceSeconds: z
    .int()
    .min(0)
    .max(30 * 86_400)
    .default(3600),
  /** Also replaces the Card URL, at once. */
  newCardUrl: z.boolean().default(false),
  /** Moves the key's expiry too, so that an expired key works again. */
  expiresAt: keyChange.shape.expiresAt,
});

export const wireExchange = z.object({ id: z.uuid(), createdAt: time, record: wireRecord });

export const keyRoutes = defineRoutes({
  issueKey: {
    method: "POST",
    path: "/agents/{id}/keys",
    access: "member",
    summary: "Issue a key; its secret and Card URL are shown this once",
    body: keyInput,
    response: issuedKey,
    status: 201,
  },
  listKeys: {
    method: "GET",
    path: "/keys",
    access: "viewer",
    summary: "The keys, revoked ones included",
    query: pageQuery.extend({ agentId: id.optional(), customerId: id.optional() }),
    response: page(key),
  },
  listAgentKeys: {
    method: "GET",
    path: "/agents/{id}/keys",
    access: "viewer",
    summary: "One agent's keys",
    query: pageQuery,
    response: page(key),
  },
  getKey: {
    method: "GET",
    path: "/keys/{id}",
    access: "viewer",
    summary: "One key, with its balance",
    response: key,
  },
  updateKey: {
    method: "PATCH",
    path: "/keys/{id}",
    access: "member",
    summary:
      "Change a key's name, customer, budget, rate, expiry, skills, allowed origins or use of the draft",
    body: keyChange,
    response: key,
    warns: true,
  },
  revokeKey: {
    method: "DELETE",
    path: "/keys/{id}",
    access: "member",
    summary: "Revoke a key and its Card URL for good; its tasks stay",
    response: key,
    warns: true,
  },
  rotateKey: {
    method: "POST",
    path: "/keys/{id}/rotate",
    access: "member",
    summary: "Give a key a new secret; it keeps its tasks",
    body: rotation,
    response: rotatedKey,
    warns: true,
  },
  getKeyCard: {
    method: "GET",
    path: "/keys/{id}/card",
    access: "viewer",
    summary: "The Card that the key's caller gets",
    response: card,
  },
  createChatLink: {
    method: "POST",
    path: "/keys/{id}/chat-link",
    access: "member",
    summary: "Give a key a chat link, in place of any that it has; its URL is shown this once",
    response: key.extend({ url: z.string() }),
    status: 201,
    warns: true,
  },
  deleteChatLink: {
    method: "DELETE",
    path: "/keys/{id}/chat-link",
    access: "member",
    summary: "End a key's chat link",
    response: key,
  },
  trustIssuer: {
    method: "PUT",
    path: "/keys/{id}/issuer",
    access: "member",
    summary: "Let a key accept an outside issuer's JWTs",
    body: issuerInput,
    response: key,
    warns: true,
  },
  distrustIssuer: {
    method: "DELETE",
    path: "/keys/{id}/issuer",
    access: "member",
    summary: "Stop accepting the outside issuer's JWTs",
    response: key,
  },
  setInspector: {
    method: "PUT",
    path: "/keys/{id}/inspector",
    access: "member",
    summary: "Switch the wire inspector on for some minutes, or with 0 off",
    body: z.object({ minutes: z.int().min(0).max(1440) }),
    response: key,
  },
  listExchanges: {
    method: "GET",
    path: "/keys/{id}/exchanges",
    access: "viewer",
    summary: "What the wire inspector recorded",
    query: pageQuery.extend({ kind: wireRecord.shape.kind.optional() }),
    response: page(wireExchange),
  },
});

export type Key = z.infer<typeof key>;
export type IssuedKey = z.infer<typeof issuedKey>;
export type RotatedKey = z.infer<typeof rotatedKey>;
export type KeyInput = z.infer<typeof keyInput>;
export type KeyChange = z.infer<typeof keyChange>;
export type Rotation = z.infer<typeof rotation>;
export type IssuerInput = z.infer<typeof issuerInput>;
export type WireExchange = z.infer<typeof wireExchange>;

/** Nobody was shown the secret of any other. */
export const isCallersKey = ({ isPlayground, isTest }: Key) => !isPlayground && !isTest;
