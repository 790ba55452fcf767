import { KeyRound, Plus } from "lucide-react";
import type { Customer } from "@/lib/contracts/customers";
import type { Key } from "@/lib/contracts/keys";
import { useAll, useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { RemoveButton } from "../_forms/remove-button";
import { keyColumns } from "../_keys/key-columns";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { Opener } from "../_ui/opener";
import { actionsColumn, Table, TwoLines, type Column } from "../_ui/table";
import { AddKeyDialog } from "./customer-dialogs";

export function CustomerKeys({ customer }: { customer: Customer }) {
  const api = useApi();
  const { canEdit } = useSession();
  const keys = usePages("listKeys", { query: { customerId: customer.id } });
  const agents = useAll("listAgents", {}).data;

  const name: Column<Key> = {
    name: "Key",
    grow: true,
    cell: (key) => (
      <TwoLines href={`/agents/${key.agentId}`} below={agents?.find(({ id }) => id === key.agentId)?.name}>
        {key.name}
      </TwoLines>
    ),
  };
  const actions = actionsColumn(
    (key: Key) =>
      key.status !== "revoked" && (
        <RemoveButton
          verb="Remove"
          name={key.name}
          consequence={`The key goes on working, without a customer. What it has cost so far stays with ${customer.name}.`}
          onRemove={() => api.updateKey({ params: { id: key.id }, body: { customerId: null } })}
        />
      ),
  );

  return (
    <Card
      flush
      title="Keys"
      actions={
        canEdit && (
          <Opener small icon={Plus} dialog={(close) => <AddKeyDialog customer={customer} onClose={close} />}>
            Add a key
          </Opener>
        )
      }
    >
      <List
        query={keys}
        empty={
          <Empty icon={KeyRound} title="No keys yet">
            Add a key of any agent, and its new tasks are billed to this customer.
          </Empty>
        }
      >
        {(rows) => <Table label="Keys" rows={rows} columns={[name, ...keyColumns, canEdit && actions]} />}
      </List>
    </Card>
  );
}
