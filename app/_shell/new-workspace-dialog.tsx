import { useApi } from "../_data/api";
import { reloadAt } from "../_data/session";
import { TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";

export function NewWorkspaceDialog({ onClose }: { onClose: () => void }) {
  const api = useApi();
  return (
    <FormDialog
      title="New workspace"
      description="A workspace has its own agents, keys, tasks and members."
      action="Create workspace"
      values={{ name: "" }}
      onClose={onClose}
      onSubmit={async (body) => {
        const { id } = await api.createWorkspace({ body });
        await api.switchWorkspace({ body: { workspaceId: id } });
        await reloadAt("/agents");
      }}
    >
      <TextField name="name" label="Name" />
    </FormDialog>
  );
}
