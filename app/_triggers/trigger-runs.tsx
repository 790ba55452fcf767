import { History } from "lucide-react";
import { skipReasons, type Trigger, type TriggerRun } from "@/lib/contracts/triggers";
import { formatMicroUsd } from "@/lib/money";
import { usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { StillRows } from "../_data/still";
import { StateBadge } from "../_tasks/state-badge";
import { Badge } from "../_ui/badge";
import { Callout } from "../_ui/callout";
import { Card, Facts } from "../_ui/card";
import { Dialog } from "../_ui/dialog";
import { Empty } from "../_ui/empty";
import { shortId } from "../_ui/format";
import { CellLink, Table, type Column } from "../_ui/table";
import { Time } from "../_ui/time";
import { NextRuns } from "./next-runs";
import type { TriggerDialogProps } from "./trigger-dialogs";

export const signatureNames = { "standard-webhooks": "Standard Webhooks", github: "GitHub" };

export const blocks: Record<NonNullable<Trigger["blockedBy"]>, { name: string; remedy: string }> = {
  "key-revoked": { name: "Key revoked", remedy: "Edit the trigger, and choose another key." },
  "key-expired": { name: "Key expired", remedy: "Move the key's expiry, or choose another key." },
  "agent-paused": { name: "Agent paused", remedy: "It runs again once the agent is resumed." },
  budget: { name: "Budget used up", remedy: "Its tasks are rejected until the budget is raised or renews." },
};

export function describe(trigger: Trigger): string {
  if (trigger.kind === "schedule") return `${trigger.cron} in ${trigger.timeZone}`;
  return trigger.signature ? `Webhook with a ${signatureNames[trigger.signature]} signature` : "Webhook";
}

export const RunOutcome = ({ state }: TriggerRun) =>
  state ? <StateBadge state={state} /> : <Badge>Skipped</Badge>;

const causes = { schedule: "Schedule", webhook: "Webhook", manual: "Run now" };

const columns: Column<TriggerRun>[] = [
  { name: "Outcome", cell: (run) => <RunOutcome {...run} /> },
  {
    name: "Task",
    grow: true,
    cell: ({ taskId, skipped }) =>
      taskId ? (
        <CellLink href={`/tasks/${taskId}`}>Task {shortId(taskId)}</CellLink>
      ) : (
        <span className="text-muted whitespace-normal">{skipped && skipReasons[skipped]}</span>
      ),
  },
  { name: "Started by", from: "md", cell: ({ cause }) => causes[cause] },
  { name: "Cost", from: "md", right: true, cell: (run) => run.taskId && formatMicroUsd(run.costMicroUsd) },
  { name: "When", cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function TriggerRuns({ target, onClose }: TriggerDialogProps) {
  const input = { params: { id: target.id }, query: { limit: 10 } };
  const runs = usePages("listTriggerRuns", input, { refetchInterval: 1500 });
  const block = target.blockedBy && blocks[target.blockedBy];
  return (
    <Dialog wide title={target.name} description={describe(target)} onClose={onClose}>
      {block && (
        <Callout tone="warn" title={block.name}>
          {block.remedy}
        </Callout>
      )}
      <Facts
        facts={{
          Key: target.keyName,
          "Results go to": target.resultUrl,
          "Next runs": target.kind === "schedule" && target.nextRuns.length > 0 && (
            <NextRuns times={target.nextRuns} timeZone={target.timeZone} />
          ),
        }}
      />
      <Card flush title="Last runs">
        <List query={runs} empty={<Empty icon={History} title="It has not run yet" />}>
          {(latest) => (
            <StillRows rows={latest} idOf={({ id }) => id}>
              {(rows) => <Table label="Runs" rows={rows} columns={columns} />}
            </StillRows>
          )}
        </List>
      </Card>
    </Dialog>
  );
}
