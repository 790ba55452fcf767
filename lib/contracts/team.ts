import { z } from "zod";
import type { JsonObject } from "../content";
import { email, flag, linkToken, workspace } from "./accounts";
import { id, label } from "./fields";
import { defineRoutes, instant, page, pageQuery, roles, time, verbatim, word } from "./route";

const role = word(roles);

/** Its `id` is the account's. */
export const member = z.object({ id: z.uuid(), email: z.string(), role, createdAt: time });

export const invitation = z.object({
  id: z.uuid(),
  role,
  email: z.string().nullable(),
  expiresAt: time,
  createdAt: time,
});

export const auditEntry = z.object({
  id: z.uuid(),
  actorEmail: z.string(),
  /** noun.verb, such as key.revoke */
  action: z.string(),
  targetId: z.string().nullable(),
  /** The entry as a sentence. */
  summary: z.string(),
  detail: verbatim<JsonObject>(
    "The target's `name` where it has one, and `changes` with each field's `from` and `to`",
  ),
  createdAt: time,
});

const auditQuery = pageQuery.extend({
  actor: email.optional(),
  /** A whole action, or its noun alone. */
  action: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[a-z-]+(\.[a-z-]+)?$/, "Must be an action such as key.revoke, or a noun such as key")
    .optional(),
  targetId: id.optional(),
  from: instant.optional(),
  to: instant.optional(),
  /** Words that the sentence must all have. */
  q: z.string().trim().max(200).optional(),
});

const workspaceDeletion = z.object({
  members: z.int(),
  agents: z.int(),
  providers: z.int(),
  mcpServers: z.int(),
  activeKeys: z.int(),
  tasks: z.int(),
  openTasks: z.int(),
  ledgerEntries: z.int(),
});

export const teamRoutes = defineRoutes({
  createWorkspace: {
    method: "POST",
    path: "/workspaces",
    access: "account",
    summary: "Create a workspace",
    body: z.object({ name: label }),
    response: workspace,
    status: 201,
  },
  renameWorkspace: {
    method: "PATCH",
    path: "/workspace",
    access: "owner",
    summary: "Rename the workspace",
    body: z.object({ name: label }),
    response: workspace,
  },
  previewWorkspaceDeletion: {
    method: "GET",
    path: "/workspace/deletion",
    access: "owner",
    summary: "What deleting the workspace would take with it",
    response: workspaceDeletion,
  },
  deleteWorkspace: {
    method: "DELETE",
    path: "/workspace",
    access: "owner",
    summary: "Delete the workspace and all that is in it, given its name",
    query: z.object({ name: label }),
  },
  leaveWorkspace: {
    method: "POST",
    path: "/workspace/leave",
    access: "viewer",
    summary: "Leave the workspace",
  },
  listMembers: {
    method: "GET",
    path: "/members",
    access: "viewer",
    summary: "The workspace's members",
    query: pageQuery,
    response: page(member),
  },
  updateMember: {
    method: "PATCH",
    path: "/members/{id}",
    access: "owner",
    summary: "Change a member's role",
    body: z.object({ role }),
    response: member,
  },
  removeMember: {
    method: "DELETE",
    path: "/members/{id}",
    access: "owner",
    summary: "Remove a member, with their tokens and invitations",
    query: z.object({ withdrawOpenInvitations: flag }),
  },
  createInvitation: {
    method: "POST",
    path: "/invitations",
    access: "owner",
    summary: "Make an invitation link, good once and for seven days",
    body: z.object({ role, email: email.optional() }),
    response: invitation.extend({ token: z.string(), url: z.string() }),
    status: 201,
  },
  listInvitations: {
    method: "GET",
    path: "/invitations",
    access: "owner",
    summary: "The invitations that are still open",
    query: pageQuery,
    response: page(invitation),
  },
  deleteInvitation: {
    method: "DELETE",
    path: "/invitations/{id}",
    access: "owner",
    summary: "Withdraw an invitation",
  },
  previewInvitation: {
    method: "POST",
    path: "/invitations/preview",
    access: "anyone",
    summary: "What an invitation offers",
    body: z.object({ token: linkToken }),
    response: invitation.extend({ workspaceId: z.uuid(), workspaceName: z.string() }),
  },
  acceptInvitation: {
    method: "POST",
    path: "/invitations/accept",
    access: "account",
    summary: "Join a workspace, and switch to it",
    body: z.object({ token: linkToken }),
    response: workspace,
  },
  listAudit: {
    method: "GET",
    path: "/audit",
    access: "owner",
    summary: "Who changed what",
    query: auditQuery,
    response: page(auditEntry),
  },
});

export type Member = z.infer<typeof member>;
export type Invitation = z.infer<typeof invitation>;
export type AuditQuery = z.infer<typeof auditQuery>;
export type AuditEntry = z.infer<typeof auditEntry>;
