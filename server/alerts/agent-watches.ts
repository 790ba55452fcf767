import { offlineAgents } from "../agents/connectors";
import { Prisma } from "../core/database";
import { awaitingApproval, endedSince, lastVerdicts } from "../tasks/reports/trouble";
import { findTask, isNew, mostFindings, type Finding, type Watch } from "./watch";

const { sql } = Prisma;

interface AgentRow {
  workspaceId: string;
  agentId: string;
  agentName: string;
}

const agentColumns = sql`a.workspace_id AS "workspaceId", a.id AS "agentId", a.name AS "agentName"`;

/** A time as a cause, which reads the same in any session's zone. */
const causeAt = (time: Prisma.Sql) => sql`extract(epoch FROM ${time})::text`;

/** Its cause is the newest of the failed tasks. It holds, and so is not raised again, until a newer one completes. */
export const agentFailing: Watch = {
  type: "agent.failing",
  async find({ db, tasks }, since) {
    const rows = await db.$queryRaw<(AgentRow & { taskIds: [string, ...string[]] })[]>`
      SELECT ${agentColumns}, last.ids AS "taskIds"
      FROM agents a JOIN workspaces w ON w.id = a.workspace_id,
      LATERAL (
        SELECT array_agg(id::text ORDER BY id DESC) AS ids, count(*) FILTER (WHERE failed) AS failures
        FROM ${lastVerdicts(sql`a.id`, sql`w.alert_failures_in_a_row`)} v) last
      WHERE a.id IN (SELECT agent_id FROM ${endedSince("failed", since)} t)
        AND NOT EXISTS (SELECT FROM alerts WHERE type = 'agent.failing' AND subject_id = a.id AND resolved_at IS NULL)
        AND last.failures = w.alert_failures_in_a_row
      LIMIT ${mostFindings}::int`;

    const found: Finding[] = [];
    for (const { workspaceId, taskIds, ...agent } of rows) {
      const failed = await Promise.all(taskIds.map((id) => findTask(tasks, workspaceId, id)));
      // A question that was never answered is not the agent's failure.
      if (failed.some((task) => task?.stop?.reason === "expired")) continue;
      const [taskId] = taskIds;
      const data = { ...agent, failures: taskIds.length, taskId };
      found.push({ type: "agent.failing", workspaceId, subjectId: agent.agentId, cause: taskId, data });
    }
    return found;
  },
  isOver: (since) => sql`
    NOT EXISTS (SELECT FROM agents WHERE id = alert.subject_id) OR EXISTS (
      SELECT FROM ${endedSince("completed", since)} t WHERE t.agent_id = alert.subject_id AND t.id::text > alert.cause COLLATE "C")`,
};

const absence = causeAt(sql`o.since`);

/** The owner of a paused agent expects no work of it. */
export const agentOffline: Watch = {
  type: "agent.offline",
  async find({ db }) {
    const rows = await db.$queryRaw<(AgentRow & { since: Date; cause: string })[]>`
      SELECT ${agentColumns}, o.since, ${absence} AS cause
      FROM ${offlineAgents} o JOIN agents a ON a.id = o.agent_id JOIN workspaces w ON w.id = a.workspace_id
      WHERE a.paused_at IS NULL AND o.since <= now() - make_interval(secs => w.alert_offline_seconds)
        AND ${isNew("agent.offline", sql`a.id`, absence)}
      LIMIT ${mostFindings}::int`;
    return rows.map(({ workspaceId, cause, since, ...agent }) => {
      const data = { ...agent, since: since.toISOString() };
      return { type: "agent.offline", workspaceId, subjectId: agent.agentId, cause, data };
    });
  },
  isOver: () => sql`
    NOT EXISTS (SELECT FROM ${offlineAgents} o WHERE o.agent_id = alert.subject_id AND ${absence} = alert.cause)`,
};

const wait = causeAt(sql`t.status_at`);

/** Once for each call, since each needs a decision of its own. */
export const approvalWaiting: Watch = {
  type: "approval.waiting",
  async find({ db }) {
    const rows = await db.$queryRaw<(AgentRow & { taskId: string; cause: string })[]>`
      SELECT ${agentColumns}, t.id AS "taskId", ${wait} AS cause
      FROM ${awaitingApproval} t JOIN agents a ON a.id = t.agent_id
      WHERE ${isNew("approval.waiting", sql`t.id`, wait)}
      LIMIT ${mostFindings}::int`;
    return rows.map(({ workspaceId, cause, ...data }) => {
      return { type: "approval.waiting", workspaceId, subjectId: data.taskId, cause, data };
    });
  },
  isOver: () => sql`
    NOT EXISTS (SELECT FROM ${awaitingApproval} t WHERE t.id = alert.subject_id AND ${wait} = alert.cause)`,
};
