import { Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import type { Agent } from "@/lib/contracts/agents";
import { useApi, useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { FormDialog } from "../_forms/form-dialog";
import { plural } from "../_ui/format";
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
      description="Its callers lose access at once. Its charges stay in the ledger, under its name. To stop it for a while, pause it instead."
      action="Delete agent"
      disabled={!preview.data}
      onClose={onClose}
      onSubmit={async () => {
        // This dialog has named the agents that delegate to it.
        await api.deleteAgent({ params, onWarning: preview.data?.calledBy.length ? "proceed" : "refuse" });
        router.replace("/agents");
      }}
    >
      <Loaded query={preview}>
        {({ versions, activeKeys, tasks, openTasks, keptTasks, childTasks, calledBy }) => (
          <>
            <Losses
              counts={[
                [versions, "version"],
                [activeKeys, "active key"],
                [tasks - keptTasks, "task"],
                [childTasks, "task that another agent did for it", "tasks that other agents did for it"],
              ]}
            />
            {openTasks > 0 && <p>{plural(openTasks, "open task is", "open tasks are")} canceled.</p>}
            {keptTasks > 0 && (
              <p>
                {plural(
                  keptTasks,
                  "task that it did for another agent stays",
                  "tasks that it did for other agents stay",
                )}
                .
              </p>
            )}
            {calledBy.length > 0 && (
              <p className="wrap-anywhere">
                These agents delegate to it, and go on without it:{" "}
                {calledBy.map(({ name }) => name).join(", ")}.
              </p>
            )}
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}
