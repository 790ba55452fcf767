import { toast } from "sonner";
import { useApi } from "../_data/api";
import { FormDialog } from "../_forms/form-dialog";
import { plural } from "../_ui/format";

const idsPerRequest = 500;

interface CancelDialogProps {
  ids: string[];
  onCanceled?: () => void;
  onClose: () => void;
}

export function CancelDialog({ ids, onCanceled, onClose }: CancelDialogProps) {
  const api = useApi();
  const what = ids.length === 1 ? "task" : plural(ids.length, "task");

  async function cancel() {
    for (let start = 0; start < ids.length; start += idsPerRequest) {
      const { canceled, refused } = await api.cancelTasks({
        body: { ids: ids.slice(start, start + idsPerRequest) },
      });
      if (canceled.length > 0) toast.success(`Canceled ${plural(canceled.length, "task")}.`);
      if (refused[0])
        toast.error(`${plural(refused.length, "task")} could not be canceled. ${refused[0].detail}`);
    }
    onCanceled?.();
  }

  return (
    <FormDialog
      danger
      title={`Cancel ${ids.length === 1 ? "this task" : what}?`}
      description="The work stops, with any child tasks. The caller pays for the tokens used so far, but not the task's price."
      action={`Cancel ${what}`}
      onSubmit={cancel}
      onClose={onClose}
    />
  );
}
