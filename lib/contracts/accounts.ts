import { z } from "zod";
import { id, label } from "./fields";
import { defineRoutes, instant, page, pageQuery, roles, time, word } from "./route";

export const email = z
  .string()
  .trim()
  .toLowerCase()
  .normalize()
  .max(254)
  .regex(/^[^\s@\p{C}]+@[^\s@\p{C}]+$/u, "Must be an e-mail address");

export const newPassword = z.string().min(8, "Must be 8 characters or more").max(1000);
export const password = z.string().max(1000);
export const linkToken = z.string().trim().max(200);

/** `true` or `false` in a query. */
export const flag = z.stringbool().optional();

export const instance = z.object({
  signup: z.enum(["open", "invite"]),
  /** False until the first account, the admin's, is made. */
  hasAccounts: z.boolean(),
  /** Outside sign-ins, by their next-auth id. */
  signInProviders: z.array(z.object({ id: z.string(), name: z.string() })),
  devUserHeader: z.boolean(),
  publicUrl: z.string(),
  a2aUrl: z.string(),
  /** Callers find /mcp and /openai/v1 below it. */
  callersUrl: z.string(),
  defaultRequestsPerMinute: z.int(),
});

const account = z.object({ id: z.uuid(), email: z.string(), isAdmin: z.boolean(), createdAt: time });

export const workspace = z.object({ id: z.uuid(), name: z.string(), role: word(roles) });

export const me = account.extend({
  hasPassword: z.boolean(),
  /** The outside sign-ins that are connected to the account. */
  identities: z.array(z.string()),
  /** The workspace that requests act in. Null for an account that has none left. */
  workspace: workspace.nullable(),
  workspaces: z.array(workspace),
});

export const apiToken = z.object({
  id: z.uuid(),
  workspaceId: z.uuid(),
  name: z.string(),
  hint: z.string(),
  email: z.string(),
  /** The API token that it was made with, if any. */
  madeBy: z.object({ id: z.uuid(), name: z.string(), revoked: z.boolean() }).nullable(),
  /** The tokens that it made, and that those made, which still work. */
  descendants: z.array(z.object({ id: z.uuid(), name: z.string() })),
  /** The most that it may do. Null for all that its member may. */
  role: word(roles).nullable(),
  expiresAt: time.nullable(),
  lastUsedAt: time.nullable(),
  createdAt: time,
});

const tokenSettings = z.object({ name: label, role: word(roles).nullish(), expiresAt: instant.nullish() });
export type TokenSettings = z.infer<typeof tokenSettings>;

const session = z.object({
  id: z.uuid(),
  /** Such as "Firefox on Linux". */
  client: z.string(),
  /** `credentials` for a password, or an outside sign-in's id. Null where it is not known. */
  provider: z.string().nullable(),
  /** This request came with it. */
  current: z.boolean(),
  lastUsedAt: time,
  expiresAt: time,
  createdAt: time,
});

export const signUpInput = z.object({
  email,
  password: newPassword,
  /** From an invitation link. The account joins that workspace, and gets none of its own. */
  invitation: linkToken.optional(),
  /** From the set-up link. */
  setup: linkToken.optional(),
});

export const accountRoutes = defineRoutes({
  getInstance: {
    method: "GET",
    path: "/instance",
    access: "anyone",
    summary: "How to sign up and sign in here",
    response: instance,
  },
  getOpenApi: {
    method: "GET",
    path: "/openapi.json",
    access: "anyone",
    summary: "This API as an OpenAPI document",
    response: z.record(z.string(), z.unknown()),
  },
  signUp: {
    method: "POST",
    path: "/signup",
    access: "anyone",
    summary: "Create an account and its workspace",
    body: signUpInput,
    response: account.extend({ workspaceId: z.uuid() }),
    status: 201,
  },
  getMe: {
    method: "GET",
    path: "/me",
    access: "account",
    summary: "The account and its workspaces",
    response: me,
  },
  changePassword: {
    method: "PUT",
    path: "/me/password",
    access: "account",
    summary: "Change the password, which ends every session",
    body: z.object({ currentPassword: password.optional(), newPassword }),
  },
  previewPasswordReset: {
    method: "POST",
    path: "/password-reset/preview",
    access: "anyone",
    summary: "Whose password a reset link is for",
    body: z.object({ token: linkToken }),
    response: z.object({ email: z.string() }),
  },
  resetPassword: {
    method: "POST",
    path: "/password-reset",
    access: "anyone",
    summary: "Set a password with a reset link, which ends every session and API token",
    body: z.object({ token: linkToken, newPassword }),
  },
  listSessions: {
    method: "GET",
    path: "/me/sessions",
    access: "account",
    summary: "Where the account is signed in",
    response: page(session),
  },
  endSession: { method: "DELETE", path: "/me/sessions/{id}", access: "account", summary: "End a session" },
  endOtherSessions: {
    method: "DELETE",
    path: "/me/sessions",
    access: "account",
    summary: "End every session but the one that asks",
  },
  connectIdentity: {
    method: "POST",
    path: "/me/identities",
    access: "account",
    summary: "Connect the outside sign-in that the account has just been through",
    body: z.object({ proof: z.string().trim().max(4000) }),
  },
  disconnectIdentity: {
    method: "DELETE",
    path: "/me/identities/{provider}",
    access: "account",
    summary: "Disconnect an outside sign-in, and end the other sessions that came in by it",
  },
  locate: {
    method: "GET",
    path: "/me/workspace-of/{id}",
    access: "account",
    summary: "Which of the account's workspaces has this task, agent, key or customer",
    response: workspace,
  },
  switchWorkspace: {
    method: "PUT",
    path: "/me/workspace",
    access: "account",
    summary: "Choose the workspace that the account's sessions act in",
    body: z.object({ workspaceId: id }),
  },
  createToken: {
    method: "POST",
    path: "/tokens",
    access: "anyone",
    summary: "Create an API token, with an e-mail and password unless signed in",
    body: tokenSettings.extend({
      workspaceId: id.optional(),
      email: email.optional(),
      password: password.optional(),
    }),
    response: apiToken.extend({ token: z.string() }),
    status: 201,
  },
  listTokens: {
    method: "GET",
    path: "/tokens",
    access: "viewer",
    summary: "Your API tokens, or for an owner everyone's",
    query: pageQuery,
    response: page(apiToken),
  },
  deleteToken: {
    method: "DELETE",
    path: "/tokens/{id}",
    access: "viewer",
    summary: "Revoke an API token, and if asked those that it made",
    query: z.object({ withDescendants: flag }),
    warns: true,
  },
  listSigningKeys: {
    method: "GET",
    path: "/signing-keys",
    access: "admin",
    summary: "The keys that sign Cards and tokens",
    response: page(
      z.object({ id: z.string(), purpose: z.string(), createdAt: time, retiredAt: time.nullable() }),
    ),
  },
  rotateSigningKeys: {
    method: "POST",
    path: "/signing-keys/rotate",
    access: "admin",
    summary: "Replace the signing keys; the old ones verify for a week, unless discarded",
    body: z.object({ discardOld: z.boolean().default(false) }),
  },
});

export type Instance = z.infer<typeof instance>;
export type Me = z.infer<typeof me>;
export type Workspace = z.infer<typeof workspace>;
export type ApiToken = z.infer<typeof apiToken>;
export type SessionSummary = z.infer<typeof session>;
export type SignUpInput = z.infer<typeof signUpInput>;
