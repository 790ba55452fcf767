import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import type { ConnectorToken } from "@/lib/contracts/connectors";
import { useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { RemoveButton } from "../_forms/remove-button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { Opener } from "../_ui/opener";
import { SecretDialog } from "../_ui/secret-dialog";
import { actionsColumn, Table, TwoLines } from "../_ui/table";
import { Time } from "../_ui/time";
import { ConnectCommand } from "./command";

/** An agent of another kind shows only the tokens that it has left, so that they can be revoked. */
export function ConnectorTokens({ agentId, isConnected }: { agentId: string; isConnected: boolean }) {
  const api = useApi();
  const { canEdit } = useSession();
  const params = { id: agentId };
  const query = usePages(
    "listConnectorTokens",
    { params },
    { refetchInterval: isConnected ? 5000 : undefined },
  );
  const [token, setToken] = useState<string>();
  if (!isConnected && !query.data?.length) return null;

  const createDialog = (close: () => void) => (
    <FormDialog
      title="New connector token"
      action="Create token"
      values={{ name: "" }}
      onSubmit={async (body) => setToken((await api.createConnectorToken({ params, body })).token)}
      onClose={close}
    >
      <TextField name="name" label="Name" placeholder="Where it will be used" />
    </FormDialog>
  );

  const revoke = actionsColumn(({ id, name }: ConnectorToken) => (
    <RemoveButton
      verb="Revoke"
      name={name}
      consequence="The connectors that use it are cut off at once, and the turns that they are running count as crashed."
      onRemove={() => api.revokeConnectorToken({ params: { id } })}
    />
  ));

  return (
    <>
      <Card
        flush
        title="Connector tokens"
        description="A token is good for this agent's work, which includes reading what its callers send, and for nothing else."
        actions={
          canEdit &&
          isConnected && (
            <Opener small variant="primary" icon={Plus} dialog={createDialog}>
              New token
            </Opener>
          )
        }
      >
        <List
          query={query}
          empty={
            <Empty icon={KeyRound} title="No tokens yet">
              Any number of connectors may share one.
            </Empty>
          }
        >
          {(tokens) => (
            <Table
              label="Connector tokens"
              rows={tokens}
              columns={[
                {
                  name: "Token",
                  grow: true,
                  cell: ({ name, hint }) => (
                    <TwoLines below={<code className="font-mono">{hint}</code>}>{name}</TwoLines>
                  ),
                },
                { name: "Made by", from: "md", cell: ({ authorEmail }) => authorEmail },
                { name: "Last used", cell: ({ lastUsedAt }) => <Time at={lastUsedAt} /> },
                ...(canEdit ? [revoke] : []),
              ]}
            />
          )}
        </List>
      </Card>
      {token && (
        <SecretDialog
          title="The token is ready"
          secrets={{ Token: token }}
          onClose={() => setToken(undefined)}
        >
          {(onCopy) => <ConnectCommand token={token} onCopy={onCopy} />}
        </SecretDialog>
      )}
    </>
  );
}
