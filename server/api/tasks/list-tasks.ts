import type { TaskQuery } from "@/lib/contracts/tasks";
import type { Actor } from "../../accounts/actor";
import type { Db } from "../../core/database";
import { searchTasks } from "../../tasks/reports/search";
import { withNames } from "../names";

export async function listTasks(db: Db, { workspaceId }: Actor, query: TaskQuery) {
  const { items, nextCursor } = await searchTasks(db, workspaceId, query);
  return { items: await withNames(db, items), nextCursor };
}
