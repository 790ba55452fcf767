import { Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import type { Agent } from "@/lib/contracts/agents";
import { useApi, useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { FormDialog } from "../_forms/form-dialog";
import { Losses } from "../_ui/losses";
import { Opener } from "../_ui/opener";

export function DeleteAgent({ agent }: { agent: Agent }) {
  return (
    <Opener
      small
      variant="danger"
      icon={Trash2}
      dialog={(close) => <DeleteDialog agent={agent} onClose={close} />}
    >
      Delete agent
    </Opener>
  );
}

function DeleteDialog({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  const api = useApi();
  const router = useRouter();
  const params = { id: agent.id };
  const preview = useRead("previewAgentDeletion", { params });
  return (
    <FormDialog
      danger
      title={`Delete ${agent.name}?`}
      description="Its callers lose access at once. Its charges stay in the ledger."
      action="Delete agent"
      disabled={!preview.data}
      onClose={onClose}
      onSubmit={async () => {
        await api.deleteAgent({ params });
        router.replace("/agents");
      }}
    >
      <Loaded query={preview}>
        {({ versions, activeKeys, tasks, openTasks, calledBy }) => (
          <>
            <Losses
              counts={[
                [versions, "version"],
                [activeKeys, "active key"],
                [tasks, "task"],
                [
                  openTasks,
                  "of them is still open, and is canceled",
                  "of them are still open, and are canceled",
                ],
              ]}
            />
            {calledBy.length > 0 && (
              <p className="wrap-anywhere">
                These agents delegate to it: {calledBy.map(({ name }) => name).join(", ")}.
              </p>
            )}
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}
