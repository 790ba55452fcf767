"use client";

import {
  CalendarClock,
  History,
  Pause,
  Pencil,
  Play,
  Power,
  RotateCw,
  Trash2,
  Webhook,
  Zap,
} from "lucide-react";
import { useState } from "react";
import type { SavedTrigger, Trigger } from "@/lib/contracts/triggers";
import { useAgent } from "../_agents/agent-frame";
import { useAction, useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Badge } from "../_ui/badge";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { MenuItem, RowMenu } from "../_ui/menu";
import { Opener } from "../_ui/opener";
import { actionsColumn, Table, TwoLines, type Column } from "../_ui/table";
import { Time } from "../_ui/time";
import { DeleteDialog, RotateDialog, SampleDialog, TriggerSecrets } from "./trigger-dialogs";
import { TriggerForm } from "./trigger-form";
import { blocks, describe, RunOutcome, TriggerRuns } from "./trigger-runs";

type Action = "runs" | "sample" | "edit" | "rotate" | "delete";

function Status({ enabled, blockedBy }: Trigger) {
  if (!enabled) return <Badge>Off</Badge>;
  return blockedBy ? <Badge tone="warn">{blocks[blockedBy].name}</Badge> : <Badge tone="good">On</Badge>;
}

export function AgentTriggers() {
  const agent = useAgent();
  const { canEdit } = useSession();
  // A skipped run makes no task, so the live feed does not tell of it.
  const triggers = usePages("listTriggers", { params: { id: agent.id } }, { refetchInterval: 3000 });
  const [saved, setSaved] = useState<SavedTrigger>();
  const [open, setOpen] = useState<{ action: Action; id: string }>();
  const target = triggers.data?.find(({ id }) => id === open?.id);
  const dialog = target && { target, onClose: () => setOpen(undefined) };

  const columns: Column<Trigger>[] = [
    {
      name: "Trigger",
      grow: true,
      cell: (trigger) => (
        <TwoLines below={describe(trigger)}>
          <button
            type="button"
            className="hover:text-accent -outline-offset-2 hover:underline"
            onClick={() => setOpen({ action: "runs", id: trigger.id })}
          >
            {trigger.name}
          </button>
        </TwoLines>
      ),
    },
    { name: "Status", cell: (trigger) => <Status {...trigger} /> },
    {
      name: "Last run",
      from: "sm",
      cell: ({ lastRun }) => (
        <span className="flex items-center gap-2">
          {lastRun && <RunOutcome {...lastRun} />}
          <Time at={lastRun?.createdAt ?? null} />
        </span>
      ),
    },
    {
      name: "Next run",
      from: "md",
      cell: (trigger) => trigger.kind === "schedule" && <Time at={trigger.nextRuns[0] ?? null} />,
    },
    actionsColumn((trigger: Trigger) => (
      <TriggerMenu target={trigger} onPick={(action) => setOpen({ action, id: trigger.id })} />
    )),
  ];

  const adder = (kind: Trigger["kind"]) => (
    <Opener
      small
      icon={kind === "schedule" ? CalendarClock : Webhook}
      dialog={(close) => <TriggerForm kind={kind} onSaved={setSaved} onClose={close} />}
    >
      Add {kind}
    </Opener>
  );

  return (
    <>
      <Card
        flush
        title="Triggers"
        actions={
          canEdit && (
            <>
              {adder("schedule")}
              {adder("webhook")}
            </>
          )
        }
      >
        <List
          query={triggers}
          empty={
            <Empty icon={Zap} title="No triggers yet">
              A schedule sends this agent a message at set times. A webhook is a URL to which another system
              posts its events.
            </Empty>
          }
        >
          {(rows) => <Table label="Triggers" rows={rows} columns={columns} />}
        </List>
      </Card>
      {saved && <TriggerSecrets saved={saved} onClose={() => setSaved(undefined)} />}
      {dialog && open?.action === "runs" && <TriggerRuns {...dialog} />}
      {dialog && open?.action === "sample" && (
        <SampleDialog {...dialog} onRun={() => setOpen({ ...open, action: "runs" })} />
      )}
      {dialog && open?.action === "edit" && <TriggerForm {...dialog} kind={target.kind} onSaved={setSaved} />}
      {dialog && open?.action === "rotate" && <RotateDialog {...dialog} onRotated={setSaved} />}
      {dialog && open?.action === "delete" && <DeleteDialog {...dialog} />}
    </>
  );
}

function TriggerMenu({ target, onPick }: { target: Trigger; onPick: (action: Action) => void }) {
  const api = useApi();
  const { canEdit } = useSession();
  const { id, name, kind, enabled } = target;
  const run = useAction(() => api.runTrigger({ params: { id } }).then(() => onPick("runs")));
  const toggle = useAction(() => api.updateTrigger({ params: { id }, body: { enabled: !enabled } }));
  return (
    <RowMenu name={name}>
      <MenuItem icon={History} onSelect={() => onPick("runs")}>
        Runs
      </MenuItem>
      {canEdit && (
        <>
          <MenuItem icon={Play} onSelect={() => (kind === "schedule" ? run.mutate() : onPick("sample"))}>
            Run now
          </MenuItem>
          <MenuItem icon={Pencil} onSelect={() => onPick("edit")}>
            Edit
          </MenuItem>
          <MenuItem icon={enabled ? Pause : Power} onSelect={() => toggle.mutate()}>
            {enabled ? "Switch off" : "Switch on"}
          </MenuItem>
          {kind === "webhook" && (
            <MenuItem icon={RotateCw} onSelect={() => onPick("rotate")}>
              Replace the URL
            </MenuItem>
          )}
          <MenuItem danger icon={Trash2} onSelect={() => onPick("delete")}>
            Delete
          </MenuItem>
        </>
      )}
    </RowMenu>
  );
}
