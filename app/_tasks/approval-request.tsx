import { Check, X } from "lucide-react";
import { useEffect, useState } from "react";
import type { PendingApproval } from "@/lib/contracts/tasks";
import { useAction, useApi } from "../_data/api";
import { useSession } from "../_data/session";
import { TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Button } from "../_ui/button";
import { CodeBlock } from "../_ui/copy";
import { formatJson } from "../_ui/format";
import { Opener } from "../_ui/opener";

export const approvalIdOf = ({ task, call }: PendingApproval) => `${task.id} ${call.callId}`;

/** A click that comes this soon after a call has appeared was meant for whatever stood there before. */
const armingMs = 700;

interface ApprovalRequestProps extends PendingApproval {
  waiting: boolean;
}

/**
 * The arguments are shown whole, with nothing folded away: the approval covers exactly these. A call that no longer
 * waits keeps its size, so that no other slides into its place.
 */
export function ApprovalRequest({ task, call, waiting }: ApprovalRequestProps) {
  const api = useApi();
  const { canEdit } = useSession();
  const [decision, setDecision] = useState<string>();
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), armingMs);
    return () => clearTimeout(timer);
  }, []);

  async function decide(approved: boolean, reason?: string) {
    await api.decideApproval({ params: { id: task.id }, body: { callId: call.callId, approved, reason } });
    setDecision(approved ? "You approved this call." : "You denied this call.");
  }
  const approve = useAction(() => decide(true));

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

  const note =
    decision ??
    (waiting ? !canEdit && "A member or an owner can decide." : "Decided elsewhere, or the task ended.");
  return (
    <div className="space-y-3">
      <p className="wrap-anywhere">
        {task.agentName} wants to call <code className="font-mono text-xs font-semibold">{call.tool}</code>{" "}
        with:
      </p>
      <CodeBlock wrap label={`arguments of ${call.tool}`} code={formatJson(call.input)} />
      <div aria-live="polite" className="flex h-8.5 items-center gap-2">
        {note ? (
          <p className="text-soft leading-4 font-medium">{note}</p>
        ) : (
          <>
            <Button
              variant="primary"
              icon={Check}
              disabled={!armed}
              busy={approve.isPending}
              onClick={() => approve.mutate()}
            >
              Approve
            </Button>
            <Opener icon={X} disabled={!armed} dialog={denyDialog}>
              Deny
            </Opener>
          </>
        )}
      </div>
    </div>
  );
}
