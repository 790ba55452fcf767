"use client";

import { CircleSlash, ListChecks } from "lucide-react";
import { useState } from "react";
import type { TaskSummary } from "@/lib/contracts/tasks";
import { isEnded } from "@/lib/task-state";
import { usePages } from "../_data/api";
import { NoMatches } from "../_data/filter-controls";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { useFilters } from "../_data/use-filters";
import { Button, LinkButton } from "../_ui/button";
import { Card } from "../_ui/card";
import { Checkbox } from "../_ui/checkbox";
import { Empty } from "../_ui/empty";
import { PageHeader } from "../_ui/page-header";
import type { Column } from "../_ui/table";
import { CancelDialog } from "./cancel-dialog";
import { taskFilterNames, TaskFilters } from "./task-filters";
import { TaskTable, titleOf } from "./task-table";

export function TaskList() {
  const { canEdit } = useSession();
  const filters = useFilters(taskFilterNames);
  const tasks = usePages("listTasks", { query: filters.values }, { keepPrevious: true });
  const [ticked, setTicked] = useState<string[]>([]);
  const [canceling, setCanceling] = useState<string[]>();

  // A ticked task that has since ended, or been filtered out, no longer counts.
  const open = tasks.data?.filter(({ state }) => !isEnded(state)).map(({ id }) => id) ?? [];
  const selected = open.filter((id) => ticked.includes(id));

  const selection: Column<TaskSummary> = {
    name: "Select",
    header: (
      <Checkbox
        aria-label="Select every open task"
        disabled={open.length === 0}
        checked={open.length > 0 && selected.length === open.length}
        onChange={({ target }) => setTicked(target.checked ? open : [])}
      />
    ),
    cell: (task) =>
      !isEnded(task.state) && (
        <Checkbox
          aria-label={`Select ${titleOf(task)}`}
          checked={selected.includes(task.id)}
          onChange={({ target }) =>
            setTicked(target.checked ? [...selected, task.id] : selected.filter((id) => id !== task.id))
          }
        />
      ),
  };

  const neverUsed = (
    <Empty
      icon={ListChecks}
      title="No tasks yet"
      action={<LinkButton href="/agents">Go to your agents</LinkButton>}
    >
      Issue a key for an agent and call it, or try it in its playground. Tasks appear here as they arrive.
    </Empty>
  );

  return (
    <>
      <PageHeader title="Tasks" />
      <TaskFilters filters={filters} />
      <Card flush>
        <List query={tasks} empty={filters.active ? <NoMatches onClear={filters.clear} /> : neverUsed}>
          {(rows) => <TaskTable tasks={rows} lead={canEdit && selection} />}
        </List>
      </Card>
      {selected.length > 0 && (
        <div className="bg-surface sticky bottom-17 z-10 mx-auto flex items-center gap-4 rounded-xl border p-2 pl-4 shadow-lg lg:bottom-5">
          <p className="font-medium">{selected.length} selected</p>
          <Button variant="danger" icon={CircleSlash} onClick={() => setCanceling(selected)}>
            Cancel selected
          </Button>
        </div>
      )}
      {canceling && <CancelDialog ids={canceling} onClose={() => setCanceling(undefined)} />}
    </>
  );
}
