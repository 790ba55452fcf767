import { useRouter } from "next/navigation";
import type { Customer } from "@/lib/contracts/customers";
import { useAll, useApi } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { SelectField, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { BudgetFields, budgetFrom, budgetValues } from "./budget";

interface DialogProps {
  customer: Customer;
  onClose: () => void;
}

/** Without a customer, it adds one and opens its page. */
export function CustomerDialog({ customer, onClose }: Partial<DialogProps> & Pick<DialogProps, "onClose">) {
  const api = useApi();
  const router = useRouter();
  const { name = "", externalId = null } = customer ?? {};
  return (
    <FormDialog
      title={customer ? `Edit ${name}` : "Add a customer"}
      description={!customer && "A customer groups keys, at any agents, under one budget and one statement."}
      action={customer ? "Save" : "Add customer"}
      values={{ name, externalId, budget: budgetValues(customer?.budget, "month") }}
      onSubmit={async (values) => {
        const body = { ...values, budget: budgetFrom(values.budget) };
        if (customer) await api.updateCustomer({ params: { id: customer.id }, body });
        else router.push(`/customers/${(await api.createCustomer({ body })).id}`);
      }}
      onClose={onClose}
    >
      <TextField name="name" label="Name" />
      <TextField
        name="externalId"
        label="External id"
        codec={codecs.optional(codecs.text)}
        hint="Optional: its id in your own system. Statements carry it."
      />
      <BudgetFields hint="In US dollars, for all of its keys together." />
    </FormDialog>
  );
}

export function DeleteCustomerDialog({ customer, onClose }: DialogProps) {
  const api = useApi();
  return (
    <FormDialog
      danger
      title={`Delete ${customer.name}?`}
      description="Its keys go on working, without a customer. Its tasks, ledger rows and statements stay."
      action="Delete customer"
      onSubmit={() => api.deleteCustomer({ params: { id: customer.id } })}
      onClose={onClose}
    />
  );
}

export function AddKeyDialog({ customer, onClose }: DialogProps) {
  const api = useApi();
  const agents = useAll("listAgents", {}).data;
  const keys = useAll("listKeys", {}).data?.filter(
    ({ status, customerId }) => status === "active" && customerId !== customer.id,
  );
  const options = (keys ?? []).map(({ id, name, agentId, customerName }) => {
    const agentName = agents?.find((agent) => agent.id === agentId)?.name;
    return [
      id,
      [name, agentName, customerName && `now with ${customerName}`].filter(Boolean).join(" · "),
    ] as const;
  });
  return (
    <FormDialog
      title={`Add a key to ${customer.name}`}
      description="Its new tasks are billed to this customer. Those that it has stay where they are."
      action="Add key"
      values={{ id: "" }}
      onSubmit={(params) => api.updateKey({ params, body: { customerId: customer.id } })}
      onClose={onClose}
    >
      <SelectField
        name="id"
        label="Key"
        required="Choose a key"
        options={options}
        hint="A new key is issued on its agent's page, where you can choose its customer too."
      />
    </FormDialog>
  );
}
