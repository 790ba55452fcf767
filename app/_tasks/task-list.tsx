"use client";

import { CircleSlash, ListChecks, X } from "lucide-react";
import { useState } from "react";
import type { TaskSummary } from "@/lib/contracts/tasks";
import { isEnded } from "@/lib/task-state";
import { usePages } from "../_data/api";
import { NoMatches } from "../_data/filter-controls";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { StillRows } from "../_data/still";
import { useFilters } from "../_data/use-filters";
import { Button, IconButton, LinkButton } from "../_ui/button";
import { Card } from "../_ui/card";
import { Checkbox } from "../_ui/checkbox";
import { Empty } from "../_ui/empty";
import { PageHeader } from "../_ui/page-header";
import type { Column } from "../_ui/table";
import { CancelDialog } from "./cancel-dialog";
import { taskFilterNames, TaskFilters } from "./task-filters";
import { TaskTable, titleOf } from "./task-table";

export function TaskList() {
  const filters = useFilters(taskFilterNames);
  const tasks = usePages("listTasks", { query: filters.values }, { keepPrevious: true });
  // The result of another filter is another list, which nothing holds back.
  const view = JSON.stringify([filters.values, tasks.isPlaceholderData]);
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
          {(rows) => <Selectable key={view} latest={rows} />}
        </List>
      </Card>
    </>
  );
}

function Selectable({ latest }: { latest: TaskSummary[] }) {
  const [ticked, setTicked] = useState<string[]>([]);
  // A ticked task that has since ended no longer counts.
  const selected = ticked.filter((id) => !latest.some((task) => task.id === id && isEnded(task.state)));
  if (selected.length < ticked.length) setTicked(selected);
  return (
    <>
      <StillRows rows={latest} idOf={({ id }) => id} hold={selected.length > 0}>
        {(rows) => <Rows rows={rows} selected={selected} setTicked={setTicked} />}
      </StillRows>
      <SelectionBar selected={selected} onClear={() => setTicked([])} />
    </>
  );
}

interface RowsProps {
  rows: TaskSummary[];
  selected: string[];
  setTicked: (ids: string[]) => void;
}

function Rows({ rows, selected, setTicked }: RowsProps) {
  const { canEdit } = useSession();
  const open = rows.filter(({ state }) => !isEnded(state)).map(({ id }) => id);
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
  return <TaskTable tasks={rows} lead={canEdit && selection} />;
}

function SelectionBar({ selected, onClear }: { selected: string[]; onClear: () => void }) {
  const [canceling, setCanceling] = useState<string[]>();
  return (
    <>
      {selected.length > 0 && (
        <div className="bg-surface fixed inset-x-0 bottom-17 z-10 mx-auto flex w-fit items-center gap-3 rounded-xl border p-2 pl-4 shadow-lg lg:bottom-5">
          <p className="font-medium tabular-nums">{selected.length} selected</p>
          <Button variant="danger" icon={CircleSlash} onClick={() => setCanceling(selected)}>
            Cancel selected
          </Button>
          <IconButton icon={X} label="Clear selection" onClick={onClear} />
        </div>
      )}
      {canceling && (
        <CancelDialog ids={canceling} onCanceled={onClear} onClose={() => setCanceling(undefined)} />
      )}
    </>
  );
}
