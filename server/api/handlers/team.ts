import type { teamRoutes } from "@/lib/contracts/team";
import { areLoopbackTwins } from "@/lib/loopback";
import { requireWholeAccount } from "../../accounts/actor";
import { listAudit } from "../../accounts/audit-log";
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

/** Where links should lead: the public URL, but by the name for this machine that the asker is signed in at. */
function siteFor({ config }: ApiDeps, request: Request): string {
  const asked = `http://${request.headers.get("host")}`;
  return URL.canParse(asked) && areLoopbackTwins(asked, config.publicUrl)
    ? new URL(asked).origin
    : config.publicUrl;
}

export const teamHandlers = (deps: ApiDeps): Handlers<typeof teamRoutes> => ({
  createWorkspace: ({ account, body }) => createWorkspace(deps, account, body.name),
  renameWorkspace: ({ actor, body }) => renameWorkspace(deps, actor, body.name),
  previewWorkspaceDeletion: ({ actor }) => previewWorkspaceDeletion(deps, actor),
  deleteWorkspace: ({ actor, query }) => deleteWorkspace(deps, actor, query.name),
  leaveWorkspace({ actor }) {
    requireWholeAccount(actor);
    return removeMember(deps, actor, actor.userId);
  },

  listMembers: ({ actor, query }) => listMembers(deps, actor, query),
  updateMember: ({ actor, id, body }) => changeRole(deps, actor, id, body.role),
  removeMember: ({ actor, id, query }) => removeMember(deps, actor, id, query),

  async createInvitation({ actor, body, request }) {
    const invitation = await createInvitation(deps, actor, body);
    return { ...invitation, url: `${siteFor(deps, request)}/invite/${invitation.token}` };
  },
  listInvitations: ({ actor, query }) => listInvitations(deps, actor, query),
  deleteInvitation: ({ actor, id }) => deleteInvitation(deps, actor, id),
  previewInvitation: ({ body }) => findInvitation(deps.db, body.token),
  acceptInvitation: ({ account, body }) => acceptInvitation(deps, account, body.token),

  listAudit: ({ actor, query }) => listAudit(deps, actor, query),
});
