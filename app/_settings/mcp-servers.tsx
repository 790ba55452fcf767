import { Plus, Wrench } from "lucide-react";
import type { McpServer } from "@/lib/contracts/mcp-servers";
import { useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { Opener } from "../_ui/opener";
import { actionsColumn, Table, TwoLines } from "../_ui/table";
import { ConnectionActions } from "./connection-actions";
import { McpServerDialog } from "./mcp-server-dialog";

const credentialsOf = ({ auth, headerNames }: McpServer) =>
  [...(auth ? ["OAuth"] : []), ...headerNames].join(", ") || "None";

export function McpServers() {
  const api = useApi();
  const { canEdit } = useSession();
  const actions = actionsColumn((server: McpServer) => {
    const params = { id: server.id };
    return (
      <ConnectionActions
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
              { name: "Handle", from: "md", cell: ({ handle }) => <code>{handle}</code> },
              { name: "Credentials", from: "sm", cell: credentialsOf },
              canEdit && actions,
            ]}
          />
        )}
      </List>
    </Card>
  );
}
