"use client";

import { ScrollText } from "lucide-react";
import type { AuditEntry } from "@/lib/contracts/team";
import { DataTree } from "../_content/data-tree";
import { usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { Card, Facts } from "../_ui/card";
import { Dialog } from "../_ui/dialog";
import { Empty } from "../_ui/empty";
import { formatMoment } from "../_ui/format";
import { Opener } from "../_ui/opener";
import { actionsColumn, Table, TwoLines, type Column } from "../_ui/table";
import { Time } from "../_ui/time";

function Details({ entry, onClose }: { entry: AuditEntry; onClose: () => void }) {
  return (
    <Dialog title={entry.action} onClose={onClose}>
      <Facts facts={{ By: entry.actorEmail, When: formatMoment(entry.createdAt), Target: entry.targetId }} />
      <DataTree label="details" value={entry.detail} />
    </Dialog>
  );
}

const columns: Column<AuditEntry>[] = [
  {
    name: "Change",
    grow: true,
    cell: ({ action, detail: { name }, actorEmail }) => (
      <TwoLines below={actorEmail}>
        <code className="text-accent mr-1 font-mono text-xs font-normal">{action}</code>{" "}
        {typeof name === "string" && name}
      </TwoLines>
    ),
  },
  { name: "When", right: true, cell: (entry) => <Time at={entry.createdAt} /> },
  actionsColumn((entry) => (
    <Opener small variant="ghost" dialog={(close) => <Details entry={entry} onClose={close} />}>
      Details
    </Opener>
  )),
];

export function AuditLog() {
  const empty = (
    <Empty icon={ScrollText} title="Nothing has been changed yet">
      Each change to agents, keys, connections and the team is recorded here.
    </Empty>
  );
  return (
    <Card flush>
      <List query={usePages("listAudit", {})} empty={empty}>
        {(entries) => <Table label="Audit log" rows={entries} columns={columns} />}
      </List>
    </Card>
  );
}
