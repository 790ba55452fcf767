import { Eraser } from "lucide-react";
import { useRouter } from "next/navigation";
import { toast } from "sonner";
import { useApi } from "../_data/api";
import { CheckField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Callout } from "../_ui/callout";
import { Opener } from "../_ui/opener";

/** True of every erasure. */
export const WhatErasureDoes = () => (
  <Callout tone="warn" title="This cannot be undone.">
    <p>
      Running work is canceled. Messages, answers, files, child tasks and webhooks go, and so does all that
      the wire inspector has recorded for the keys involved.
    </p>
    <p>The ledger keeps its amounts. Backups that were made earlier still hold everything.</p>
  </Callout>
);

export function EraseTask({ id }: { id: string }) {
  const api = useApi();
  const router = useRouter();

  async function erase({ wholeContext }: { wholeContext: boolean }) {
    await (wholeContext ? api.eraseContext : api.eraseTask)({ params: { id } });
    toast.success(wholeContext ? "The context is erased." : "The task is erased.");
    router.replace("/tasks");
  }

  return (
    <Opener
      icon={Eraser}
      dialog={(close) => (
        <FormDialog
          danger
          title="Erase this task?"
          action="Erase"
          values={{ wholeContext: false }}
          onSubmit={erase}
          onClose={close}
        >
          <WhatErasureDoes />
          <CheckField
            name="wholeContext"
            label="Erase every task in its context"
            hint="Later answers in the same conversation may repeat what was said in this one."
          />
        </FormDialog>
      )}
    >
      Erase
    </Opener>
  );
}
