"use client";

import { Pencil, Plus, Sparkles, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import type { McpServer, Provider } from "@/lib/contracts/connections";
import { useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { RemoveButton } from "../_forms/remove-button";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { Opener } from "../_ui/opener";
import { actionsColumn, Table, TwoLines } from "../_ui/table";
import { ConnectionTest, type Tester } from "./connection-test";
import { McpServerDialog } from "./mcp-server-dialog";
import { ProviderDialog, providerKindNames } from "./provider-dialog";

interface ActionsProps extends Tester {
  editDialog: (close: () => void) => ReactNode;
  onDelete: () => Promise<unknown>;
}

function Actions({ editDialog, onDelete, ...tester }: ActionsProps) {
  const { name } = tester;
  return (
    <>
      <Opener
        small
        aria-label={`Test ${name}`}
        dialog={(close) => <ConnectionTest {...tester} onClose={close} />}
      >
        Test
      </Opener>
      <Opener
        small
        variant="ghost"
        icon={Pencil}
        title="Edit"
        aria-label={`Edit ${name}`}
        dialog={editDialog}
      />
      <RemoveButton
        verb="Delete"
        name={name}
        consequence="Its stored credentials go with it. One that an agent uses cannot be deleted."
        onRemove={onDelete}
      />
    </>
  );
}

export function Connections() {
  return (
    <>
      <Providers />
      <McpServers />
    </>
  );
}

function Providers() {
  const api = useApi();
  const { canEdit } = useSession();
  const actions = actionsColumn((provider: Provider) => {
    const params = { id: provider.id };
    return (
      <Actions
        name={provider.name}
        noun="model"
        test={() => api.testProvider({ params }).then((result) => (result.ok ? result.models : result.error))}
        editDialog={(close) => <ProviderDialog provider={provider} onClose={close} />}
        onDelete={() => api.deleteProvider({ params })}
      />
    );
  });

  return (
    <Card
      flush
      title="Model providers"
      actions={
        canEdit && (
          <Opener small icon={Plus} dialog={(close) => <ProviderDialog onClose={close} />}>
            Add provider
          </Opener>
        )
      }
    >
      <List
        query={usePages("listProviders", {})}
        empty={
          <Empty icon={Sparkles} title="No providers yet">
            A model agent needs one: OpenAI, Anthropic, Google, or a server such as Ollama.
          </Empty>
        }
      >
        {(providers) => (
          <Table
            label="Model providers"
            rows={providers}
            columns={[
              {
                name: "Provider",
                grow: true,
                cell: ({ name, baseUrl }) => <TwoLines below={baseUrl}>{name}</TwoLines>,
              },
              { name: "Kind", from: "sm", cell: ({ kind }) => providerKindNames[kind] },
              { name: "API key", from: "md", cell: ({ hasApiKey }) => (hasApiKey ? "Stored" : "None") },
              canEdit && actions,
            ]}
          />
        )}
      </List>
    </Card>
  );
}

function McpServers() {
  const api = useApi();
  const { canEdit } = useSession();
  const actions = actionsColumn((server: McpServer) => {
    const params = { id: server.id };
    return (
      <Actions
        name={server.name}
        noun="tool"
        test={() =>
          api
            .testMcpServer({ params })
            .then((result) => (result.ok ? result.tools.map(({ name }) => name) : result.error))
        }
        editDialog={(close) => <McpServerDialog server={server} onClose={close} />}
        onDelete={() => api.deleteMcpServer({ params })}
      />
    );
  });

  return (
    <Card
      flush
      title="MCP servers"
      actions={
        canEdit && (
          <Opener small icon={Plus} dialog={(close) => <McpServerDialog onClose={close} />}>
            Add MCP server
          </Opener>
        )
      }
    >
      <List
        query={usePages("listMcpServers", {})}
        empty={
          <Empty icon={Wrench} title="No MCP servers yet">
            Add one, then choose its tools in a model agent's editor.
          </Empty>
        }
      >
        {(servers) => (
          <Table
            label="MCP servers"
            rows={servers}
            columns={[
              {
                name: "Server",
                grow: true,
                cell: ({ name, url }) => <TwoLines below={url}>{name}</TwoLines>,
              },
              { name: "Headers", from: "sm", cell: ({ headerNames }) => headerNames.join(", ") || "None" },
              canEdit && actions,
            ]}
          />
        )}
      </List>
    </Card>
  );
}
