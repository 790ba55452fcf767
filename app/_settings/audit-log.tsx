"use client";

import { ScrollText } from "lucide-react";
import type { AuditEntry } from "@/lib/contracts/team";
import { DataTree } from "../_content/data-tree";
import { useAll, usePages } from "../_data/api";
import { FilterBar, NoMatches, PeriodFilters, SearchFilter, SelectFilter } from "../_data/filter-controls";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { useFilters } from "../_data/use-filters";
import { Card, Facts } from "../_ui/card";
import { Dialog } from "../_ui/dialog";
import { Empty } from "../_ui/empty";
import { formatMoment } from "../_ui/format";
import { Opener } from "../_ui/opener";
import { actionsColumn, Table, type Column } from "../_ui/table";
import { Time } from "../_ui/time";

/** By the noun that their actions begin with. */
const subjects = Object.entries({
  "": "All changes",
  agent: "Agents",
  "root-agent": "Root agent",
  key: "Keys",
  customer: "Customers",
  trigger: "Triggers",
  provider: "Providers",
  "mcp-server": "MCP servers",
  task: "Canceled tasks",
  "tool-call": "Approvals",
  delivery: "Webhooks",
  alert: "Alerts",
  workspace: "Workspace",
  member: "Members",
  invitation: "Invitations",
  token: "API tokens",
  password: "Passwords",
  session: "Sessions",
  identity: "Outside sign-ins",
  "signing-keys": "Signing keys",
});

function Details({ entry, onClose }: { entry: AuditEntry; onClose: () => void }) {
  return (
    <Dialog title={entry.action} description={entry.summary} onClose={onClose}>
      <Facts facts={{ When: formatMoment(entry.createdAt), Target: entry.targetId }} />
      <DataTree label="details" value={entry.detail} />
    </Dialog>
  );
}

const columns: Column<AuditEntry>[] = [
  {
    name: "Change",
    grow: true,
    cell: ({ summary, createdAt }) => (
      <>
        <p className="wrap-anywhere whitespace-normal">{summary}</p>
        <p className="text-xs @lg:hidden">
          <Time at={createdAt} />
        </p>
      </>
    ),
  },
  { name: "When", right: true, from: "sm", cell: (entry) => <Time at={entry.createdAt} /> },
  actionsColumn((entry) => (
    <Opener small variant="ghost" dialog={(close) => <Details entry={entry} onClose={close} />}>
      Details
    </Opener>
  )),
];

export function AuditLog() {
  const { isOwner } = useSession();
  const filters = useFilters(["q", "actor", "action", "from", "to"]);
  const { q, actor, action } = filters.values;
  const members = useAll("listMembers", {}).data ?? [];
  const entries = usePages("listAudit", { query: filters.values }, { keepPrevious: true });

  const empty = filters.active ? (
    <NoMatches onClear={filters.clear} />
  ) : (
    <Empty icon={ScrollText} title="Nothing has been changed yet">
      Each change to agents, keys, connections and the team is recorded here.
    </Empty>
  );
  return (
    <>
      {isOwner && (
        <FilterBar>
          <SearchFilter label="Search the log" value={q} onChange={(q) => filters.set({ q })} />
          <SelectFilter
            label="By"
            value={actor}
            options={[["", "Anybody"], ...members.map(({ email }) => [email, email] as const)]}
            onChange={(actor) => filters.set({ actor })}
          />
          <SelectFilter
            label="Subject"
            value={action}
            options={subjects}
            onChange={(action) => filters.set({ action })}
          />
          <PeriodFilters filters={filters} />
        </FilterBar>
      )}
      <Card flush>
        <List query={entries} empty={empty}>
          {(entries) => <Table label="Audit log" rows={entries} columns={columns} />}
        </List>
      </Card>
    </>
  );
}
