import { Plus, Sparkles } from "lucide-react";
import type { Provider } from "@/lib/contracts/providers";
import { useApi, usePages } from "../_data/api";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { Opener } from "../_ui/opener";
import { actionsColumn, Table, TwoLines } from "../_ui/table";
import { ConnectionActions } from "./connection-actions";
import { ChooseModelTest } from "./model-test";
import { ProviderDialog, providerKindNames } from "./provider-dialog";

export function Providers() {
  const api = useApi();
  const { canEdit } = useSession();
  const actions = actionsColumn((provider: Provider) => {
    const params = { id: provider.id };
    return (
      <ConnectionActions
        name={provider.name}
        noun="model"
        test={() => api.testProvider({ params }).then((result) => (result.ok ? result.models : result.error))}
        next={(models) => <ChooseModelTest providerId={provider.id} models={models} />}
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
            A model agent needs one: OpenAI, Azure, Anthropic, Google, or a server such as Ollama.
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
              { name: "Handle", from: "md", cell: ({ handle }) => <code>{handle}</code> },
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
