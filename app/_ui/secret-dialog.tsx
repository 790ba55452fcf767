import { useState, type ReactNode } from "react";
import { ask } from "./ask";
import { Button } from "./button";
import { Callout } from "./callout";
import { CopyField } from "./copy";
import { Dialog, DialogActions } from "./dialog";
import { useLeaveWarning } from "./use-leave-warning";

interface SecretDialogProps {
  title: string;
  /** Each by its label. */
  secrets: Record<string, string>;
  /** More to show. It reports any text that is copied from it, since that may hold the secrets. */
  children?: (onCopy: (text: string) => void) => ReactNode;
  onClose: () => void;
}

/** Shows secrets for the only time, and asks before it closes, or the page is left, with one uncopied. */
export function SecretDialog({ title, secrets, children, onClose }: SecretDialogProps) {
  const [uncopied, setUncopied] = useState(Object.entries(secrets));
  const safe = uncopied.length === 0;
  const onCopy = (text: string) => setUncopied((left) => left.filter(([, secret]) => !text.includes(secret)));
  const description = `Not copied yet: ${uncopied.map(([label]) => label).join(" and ")}. There is no way to see it later.`;
  useLeaveWarning(!safe, description);

  async function close() {
    const question = { title: "Close without copying?", description, yes: "Close anyway", no: "Go back" };
    if (safe || (await ask(question))) onClose();
  }

  return (
    <Dialog title={title} wide={!!children} onClose={close}>
      <Callout tone="warn" title="Copy this now. Berth will not show it again." />
      {Object.entries(secrets).map(([label, secret]) => (
        <CopyField key={label} label={label} value={secret} onCopy={() => onCopy(secret)} />
      ))}
      {children?.(onCopy)}
      <DialogActions>
        <Button variant="primary" onClick={close}>
          Done
        </Button>
      </DialogActions>
    </Dialog>
  );
}
