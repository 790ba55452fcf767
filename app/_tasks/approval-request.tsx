import { Check, X } from "lucide-react";
import type { PendingApproval } from "@/lib/contracts/tasks";
import { useAction, useApi } from "../_data/api";
import { useSession } from "../_data/session";
import { TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Button } from "../_ui/button";
import { CodeBlock } from "../_ui/copy";
import { formatJson } from "../_ui/format";
import { Opener } from "../_ui/opener";

/** The arguments are shown whole, with nothing folded away: the approval covers exactly these. */
export function ApprovalRequest({ task, call }: PendingApproval) {
  const api = useApi();
  const { canEdit } = useSession();
  const decide = (approved: boolean, reason?: string) =>
    api.decideApproval({ params: { id: task.id }, body: { callId: call.callId, approved, reason } });
  const approve = useAction(() => decide(true), "Approved.");

  const denyDialog = (close: () => void) => (
    <FormDialog
      danger
      title={`Deny ${call.tool}?`}
      description="The tool is not called, and the model goes on without it."
      action="Deny"
      values={{ reason: "" }}
      onSubmit={({ reason }) => decide(false, reason || undefined)}
      onClose={close}
    >
      <TextField name="reason" label="Reason" rows={2} hint="Optional. The model reads it." />
    </FormDialog>
  );

  return (
    <div className="space-y-3">
      <p className="wrap-anywhere">
        {task.agentName} wants to call <code className="font-mono text-xs font-semibold">{call.tool}</code>{" "}
        with:
      </p>
      <CodeBlock wrap label={`arguments of ${call.tool}`} code={formatJson(call.input)} />
      {canEdit && (
        <div className="flex gap-2">
          <Button variant="primary" icon={Check} busy={approve.isPending} onClick={() => approve.mutate()}>
            Approve
          </Button>
          <Opener icon={X} dialog={denyDialog}>
            Deny
          </Opener>
        </div>
      )}
    </div>
  );
}
