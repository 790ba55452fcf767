"use client";

import { FlaskConical, Pencil, Play, Plus } from "lucide-react";
import type { Agent } from "@/lib/contracts/agents";
import type { CaseSummary } from "@/lib/contracts/cases";
import { useAgent } from "../_agents/agent-frame";
import { useAction, useAll, useApi } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { RemoveButton } from "../_forms/remove-button";
import { Button } from "../_ui/button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { plural } from "../_ui/format";
import { Opener } from "../_ui/opener";
import { actionsColumn, Table, TwoLines, type Column } from "../_ui/table";
import { CaseDialog, JudgeDialog } from "./case-dialogs";
import { Runs } from "./runs";

const columns: Column<CaseSummary>[] = [
  { name: "Case", grow: true, cell: ({ name, preview }) => <TwoLines below={preview}>{name}</TwoLines> },
  {
    name: "Sends",
    from: "sm",
    cell: ({ messages, files }) =>
      plural(messages, "message") + (files > 0 ? `, ${plural(files, "file")}` : ""),
  },
  { name: "Judged by", from: "md", cell: ({ expect }) => (expect.rubric ? "Rules and a model" : "Rules") },
];

export function AgentTests() {
  const api = useApi();
  const agent = useAgent();
  const { canEdit } = useSession();
  const params = { id: agent.id };
  const cases = useAll("listCases", { params });

  return (
    <>
      <Card
        flush
        title="Test cases"
        description="They run as real tasks, which no customer pays for."
        actions={
          canEdit && (
            <>
              <Opener
                small
                icon={Plus}
                dialog={(close) => (
                  <CaseDialog onSave={(body) => api.createCase({ params, body })} onClose={close} />
                )}
              >
                Add case
              </Opener>
              {!!cases.data?.length && (
                <RunButton agent={agent} needsJudge={cases.data.some(({ expect }) => expect.rubric)} />
              )}
            </>
          )
        }
      >
        <List
          query={cases}
          empty={
            <Empty icon={FlaskConical} title="No test cases yet">
              Add one here, or open a task that went wrong and save it as one. A run then shows whether a
              draft does better than the live version.
            </Empty>
          }
        >
          {(rows) => (
            <Table
              label="Test cases"
              rows={rows}
              columns={[...columns, canEdit && actionsColumn((row: CaseSummary) => <Actions {...row} />)]}
            />
          )}
        </List>
      </Card>
      <Runs agentId={agent.id} />
    </>
  );
}

function RunButton({ agent, needsJudge }: { agent: Agent; needsJudge: boolean }) {
  const api = useApi();
  const run = useAction(() => api.startTestRun({ params: { id: agent.id } }));
  const look = { small: true, variant: "primary", icon: Play, children: "Run the cases" } as const;
  if (needsJudge)
    return <Opener {...look} dialog={(close) => <JudgeDialog agent={agent} onClose={close} />} />;
  return <Button {...look} busy={run.isPending} onClick={() => run.mutate()} />;
}

/** A case's files are loaded only to edit it. */
function Actions({ id, name }: CaseSummary) {
  const api = useApi();
  const params = { id };
  const open = useAction(() => api.getCase({ params }));
  return (
    <>
      <Button
        small
        variant="ghost"
        icon={Pencil}
        title="Edit"
        aria-label={`Edit ${name}`}
        busy={open.isPending}
        onClick={() => open.mutate()}
      />
      {open.data && (
        <CaseDialog
          start={open.data}
          onSave={(body) => api.updateCase({ params, body })}
          onClose={open.reset}
        />
      )}
      <RemoveButton
        verb="Delete"
        name={name}
        consequence="Its results go with it."
        onRemove={() => api.deleteCase({ params })}
      />
    </>
  );
}
