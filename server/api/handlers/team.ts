import type { teamRoutes } from "@/lib/contracts/team";
import { listAudit } from "../../accounts/audit";
import {
  acceptInvitation,
  createInvitation,
  deleteInvitation,
  findInvitation,
  listInvitations,
} from "../../accounts/invitations";
import { changeRole, listMembers, removeMember } from "../../accounts/members";
import { createWorkspace, renameWorkspace } from "../../accounts/workspaces";
import { deleteWorkspace, previewWorkspaceDeletion } from "../deletion";
import type { ApiDeps, Handlers } from "../handler";

export const teamHandlers = (deps: ApiDeps): Handlers<typeof teamRoutes> => ({
  createWorkspace: ({ account, body }) => createWorkspace(deps, account, body.name),
  renameWorkspace: ({ actor, body }) => renameWorkspace(deps, actor, body.name),
  previewWorkspaceDeletion: ({ actor }) => previewWorkspaceDeletion(deps, actor),
  deleteWorkspace: ({ actor, query }) => deleteWorkspace(deps, actor, query.name),
  leaveWorkspace: ({ actor }) => removeMember(deps, actor, actor.userId),

  listMembers: ({ actor, query }) => listMembers(deps, actor, query),
  updateMember: ({ actor, id, body }) => changeRole(deps, actor, id, body.role),
  removeMember: ({ actor, id }) => removeMember(deps, actor, id),

  createInvitation: ({ actor, body }) => createInvitation(deps, actor, body),
  listInvitations: ({ actor, query }) => listInvitations(deps, actor, query),
  deleteInvitation: ({ actor, id }) => deleteInvitation(deps, actor, id),
  previewInvitation: ({ body }) => findInvitation(deps.db, body.token),
  acceptInvitation: ({ account, body }) => acceptInvitation(deps, account, body.token),

  listAudit: ({ actor, query }) => listAudit(deps, actor, query),
});
