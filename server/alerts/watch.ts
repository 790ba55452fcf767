import type { AlertContent, AlertType } from "@/lib/contracts/alerts";
import type { Core } from "../core/core";
import { Prisma } from "../core/database";
import { BerthError } from "../core/errors";
import type { Engine } from "../tasks/engine";

export interface AlertDeps extends Core {
  tasks: Engine;
}

/** A cause for an alert. See the table `alerts` for `subjectId` and `cause`. */
export type Finding = AlertContent & { workspaceId: string; subjectId: string; cause: string };

/** Looks out for one type of alert. What happened to tasks before `since` has been looked at already. */
export interface Watch {
  type: AlertType;
  /** It may leave some for the next look. */
  find(deps: AlertDeps, since: Date): Promise<Finding[]>;
  /** The condition under which the row `alert` no longer holds. */
  isOver(since: Date): Prisma.Sql;
}

/** Of each type, in one look. */
export const mostFindings = 200;

/** The condition that no alert was raised for this cause. It only saves work: the table's constraints decide. */
export const isNew = (type: AlertType, subjectId: Prisma.Sql, cause: Prisma.Sql) => Prisma.sql`
  NOT EXISTS (SELECT FROM alerts WHERE type = ${type} AND subject_id = ${subjectId} AND cause = ${cause})`;

/** Undefined if it has just been deleted. */
export const findTask = (tasks: Engine, workspaceId: string, id: string) =>
  tasks.get({ workspaceId }, id).catch((error: unknown) => {
    if (error instanceof BerthError && error.code === "task-not-found") return undefined;
    throw error;
  });
