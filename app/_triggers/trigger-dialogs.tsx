import type { SavedTrigger, Trigger } from "@/lib/contracts/triggers";
import { useApi } from "../_data/api";
import { TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { CodeBlock } from "../_ui/copy";
import { SecretDialog } from "../_ui/secret-dialog";

export interface TriggerDialogProps {
  target: Trigger;
  onClose: () => void;
}

const curlOf = (url: string) =>
  `curl '${url}' \\\n  -H 'Content-Type: application/json' \\\n  -d '{"text": "Hello"}'`;

/** What a save shows once, if it has anything that is needed. */
export function TriggerSecrets({ saved, onClose }: { saved: SavedTrigger; onClose: () => void }) {
  const { url, webhookSecret, resultUrl } = saved;
  const secrets = {
    ...(url && { "Webhook URL": url }),
    ...(resultUrl && webhookSecret && { "Signing secret of the results": webhookSecret }),
  };
  if (Object.keys(secrets).length === 0) return null;
  const curl = saved.kind === "webhook" && !saved.signature && url && curlOf(url);
  return (
    <SecretDialog title={`${saved.name} is ready`} secrets={secrets} onClose={onClose}>
      {curl
        ? (onCopy) => <CodeBlock label="A request to try" code={curl} onCopy={() => onCopy(curl)} />
        : undefined}
    </SecretDialog>
  );
}

export function SampleDialog({ target, onRun, onClose }: TriggerDialogProps & { onRun: () => void }) {
  const api = useApi();
  return (
    <FormDialog
      title={`Run ${target.name} now`}
      description="This makes a real task, which is charged to the trigger's key. No signature is needed."
      action="Run now"
      values={{ sample: '{ "text": "Hello" }' }}
      onSubmit={(body) => api.runTrigger({ params: { id: target.id }, body })}
      onDone={onRun}
      onClose={onClose}
    >
      <TextField mono name="sample" label="Body" rows={8} hint="JSON or text, as a sender would post it." />
    </FormDialog>
  );
}

export function RotateDialog({
  target,
  onRotated,
  onClose,
}: TriggerDialogProps & { onRotated: (saved: SavedTrigger) => void }) {
  const api = useApi();
  return (
    <FormDialog
      danger
      title={`Replace the URL of ${target.name}?`}
      description="The old URL stops working at once, so give the new one to every sender."
      action="Replace the URL"
      onSubmit={async () => onRotated(await api.rotateTrigger({ params: { id: target.id } }))}
      onClose={onClose}
    />
  );
}

export function DeleteDialog({ target, onClose }: TriggerDialogProps) {
  const api = useApi();
  const ofKey = target.ownsKey
    ? ` The key ${target.keyName} is revoked, unless something else uses it. Results that are not yet posted are then dropped.`
    : "";
  return (
    <FormDialog
      danger
      title={`Delete ${target.name}?`}
      description={`It never runs again, and its tasks stay.${ofKey}`}
      action="Delete trigger"
      onSubmit={() => api.deleteTrigger({ params: { id: target.id } })}
      onClose={onClose}
    />
  );
}
