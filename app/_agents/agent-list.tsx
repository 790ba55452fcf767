"use client";

import { Bot, Download, Plus } from "lucide-react";
import type { Agent } from "@/lib/contracts/agents";
import { useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Badge } from "../_ui/badge";
import { buttonClass, LinkButton } from "../_ui/button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { PageHeader } from "../_ui/page-header";
import { Table, TwoLines, type Column } from "../_ui/table";
import { Time } from "../_ui/time";
import { FirstSteps, TemplateCards } from "./first-run";
import { RuntimeBadge } from "./runtime-badge";

const columns: Column<Agent>[] = [
  {
    name: "Agent",
    grow: true,
    cell: ({ id, name, description }) => (
      <TwoLines href={`/agents/${id}`} below={description}>
        {name}
      </TwoLines>
    ),
  },
  {
    name: "Status",
    cell: ({ pausedAt }) =>
      pausedAt ? <Badge tone="warn">Paused</Badge> : <Badge tone="good">Active</Badge>,
  },
  { name: "Runs", from: "sm", cell: ({ runtime }) => <RuntimeBadge runtime={runtime} /> },
  {
    name: "Card",
    from: "md",
    cell: ({ slug }) =>
      slug ? <Badge tone="info">Public</Badge> : <span className="text-muted">Private</span>,
  },
  { name: "Keys", right: true, cell: (agent) => agent.activeKeys },
  {
    name: "Version",
    right: true,
    from: "md",
    cell: ({ version, draftRevision }) => (draftRevision ? `${version} and a draft` : version),
  },
  { name: "Changed", right: true, from: "sm", cell: (agent) => <Time at={agent.updatedAt} /> },
];

export function AgentList() {
  const api = useApi();
  const { canEdit } = useSession();
  const agents = usePages("listAgents", {});
  const firstRun = canEdit && agents.data?.length === 0;

  return (
    <>
      <PageHeader
        title="Agents"
        description={firstRun && "Welcome to Berth. Three steps take you to a first finished task."}
        actions={
          <>
            {!!agents.data?.length && (
              <a download href={api.urlOf("exportWorkspace")} className={buttonClass()}>
                <Download />
                Export as YAML
              </a>
            )}
            {canEdit && (
              <LinkButton href="/agents/new" variant="primary" icon={Plus}>
                New agent
              </LinkButton>
            )}
          </>
        }
      />
      {firstRun ? (
        <>
          <FirstSteps done={0} />
          <h2 className="-mb-2 font-semibold">Start from a template</h2>
          <TemplateCards />
        </>
      ) : (
        <Card flush>
          <List
            query={agents}
            empty={
              <Empty icon={Bot} title="No agents yet">
                A member or an owner of this workspace can create one.
              </Empty>
            }
          >
            {(rows) => <Table label="Agents" rows={rows} columns={columns} />}
          </List>
        </Card>
      )}
    </>
  );
}
