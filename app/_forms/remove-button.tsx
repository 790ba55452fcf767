import { Trash2 } from "lucide-react";
import { Opener } from "../_ui/opener";
import { FormDialog } from "./form-dialog";

interface RemoveButtonProps {
  /** "Delete", "Revoke"… */
  verb: string;
  name: string;
  consequence: string;
  onRemove: () => Promise<unknown>;
}

/** Takes a row of a list away, after asking. */
export function RemoveButton({ verb, name, consequence, onRemove }: RemoveButtonProps) {
  return (
    <Opener
      small
      variant="ghost"
      icon={Trash2}
      title={verb}
      aria-label={`${verb} ${name}`}
      dialog={(close) => (
        <FormDialog
          danger
          title={`${verb} ${name}?`}
          description={consequence}
          action={verb}
          onSubmit={onRemove}
          onClose={close}
        />
      )}
    />
  );
}
