import { Eraser } from "lucide-react";
import { toast } from "sonner";
import type { Customer } from "@/lib/contracts/customers";
import { useApi } from "../_data/api";
import { useSession } from "../_data/session";
import { TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { WhatErasureDoes } from "../_tasks/erase";
import { Opener } from "../_ui/opener";

export function EraseCustomerData({ customer: { id, name } }: { customer: Customer }) {
  const api = useApi();
  if (!useSession().isOwner) return null;

  async function erase() {
    await api.eraseCustomerData({ params: { id } });
    toast.success(`The data of ${name} is erased.`);
  }

  const check = (typed: unknown) =>
    String(typed).trim().toLowerCase() === name.toLowerCase() ? undefined : `Must be “${name}”`;
  return (
    <Opener
      variant="danger"
      icon={Eraser}
      dialog={(close) => (
        <FormDialog
          danger
          title={`Erase all data of ${name}?`}
          description="Every task that was billed to it goes, and every task that its keys sent while they had no customer. Its keys go on working, and its statements stay."
          action="Erase data"
          values={{ name: "" }}
          onSubmit={erase}
          onClose={close}
        >
          <WhatErasureDoes />
          <TextField name="name" label="Type the customer's name" check={check} />
        </FormDialog>
      )}
    >
      Erase data
    </Opener>
  );
}
