import type { taskRoutes } from "@/lib/contracts/tasks";
import { actIn } from "../../accounts/actor";
import { cancelTask, cancelTasks, decideApproval } from "../tasks/act";
import type { ApiDeps, Handlers } from "../handler";
import { identify } from "../identify";
import type { Feed } from "../tasks/feed";
import { downloadFile } from "../tasks/files";
import { getTask, listApprovals } from "../tasks/get-task";
import { listTasks } from "../tasks/list-tasks";
import { getTimeline } from "../tasks/timeline";

export const taskHandlers = (deps: ApiDeps, feed: Feed): Handlers<typeof taskRoutes> => ({
  listTasks: ({ actor, query }) => listTasks(deps.db, actor, query),
  getTask: ({ actor, id }) => getTask(deps, actor, id),
  getTimeline: ({ actor, id, query }) => getTimeline(deps, actor, id, query),
  downloadFile: ({ actor, id, fileId }) => downloadFile(deps, actor, id, fileId),
  cancelTask: ({ actor, id }) => cancelTask(deps, actor, id).then(() => getTask(deps, actor, id)),
  cancelTasks: ({ actor, body }) => cancelTasks(deps, actor, body.ids),
  listApprovals: ({ actor, query }) => listApprovals(deps, actor, query),
  decideApproval: ({ actor, id, body }) =>
    decideApproval(deps, actor, id, body).then(() => getTask(deps, actor, id)),
  watchTasks: ({ actor: { workspaceId }, request }) =>
    feed.open(workspaceId, async () => actIn(await identify(deps, request), workspaceId)),
});
