import type { Agent } from "@/lib/contracts/agents";
import { isCallersKey, type IssuedKey, type Key, type RotatedKey } from "@/lib/contracts/keys";
import { cardSummary } from "../_content/agent-card";
import { BudgetFields, budgetFrom, budgetValues } from "../_customers/budget";
import { CustomerField } from "../_customers/customer-choice";
import { useApi, useRead } from "../_data/api";
import { useSession } from "../_data/session";
import * as codecs from "../_forms/codecs";
import { ExpiryField } from "../_forms/expiry-field";
import { CheckField, ChoicesField, SelectField, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { optionsOf } from "../_ui/select";

export interface KeyDialogProps {
  target: Key;
  onClose: () => void;
}

const billingValues = (key?: Key) => ({
  customerId: key?.customerId ?? "",
  budget: budgetValues(key?.budget, "lifetime"),
});

const bodyOf = <Values extends ReturnType<typeof billingValues>>({
  customerId,
  budget,
  ...rest
}: Values) => ({
  ...rest,
  customerId: customerId || null,
  budget: budgetFrom(budget),
});

function KeyFields({ agent, isCallers = true }: { agent: Agent; isCallers?: boolean }) {
  // The Card has the runtime's own skills where the agent names none.
  const card = useRead("previewCard", { body: agent }).data;
  const skills = card && cardSummary.parse(card).skills;
  return (
    <>
      <TextField name="name" label="Name" placeholder="Who will call with it" />
      <CustomerField />
      <BudgetFields hint="In US dollars, for this key alone." />
      <TextField
        name="requestsPerMinute"
        label="Requests a minute"
        inputMode="numeric"
        placeholder="No limit"
        codec={codecs.optional(codecs.number)}
      />
      <ExpiryField hint="Leave it empty for a key that does not expire." />
      {skills && (
        <ChoicesField
          name="skillIds"
          label="Limit to skills"
          options={optionsOf(skills)}
          hint="Its Card lists only those that are ticked, or all if none is."
        />
      )}
      <TextField
        mono
        rows={2}
        name="allowedOrigins"
        label="Allowed origins"
        placeholder="https://www.example.com"
        codec={codecs.commas}
        hint="Only for a page of your own that calls with the key from a browser, where its readers can see the key."
      />
      {isCallers && (
        <CheckField
          name="usesDraft"
          label="Talk to the draft"
          hint="While the agent has one. For a staging app, or a tester."
        />
      )}
    </>
  );
}

export function IssueKeyDialog({
  agent,
  onIssued,
  onClose,
}: {
  agent: Agent;
  onIssued: (key: IssuedKey) => void;
  onClose: () => void;
}) {
  const api = useApi();
  const requestsPerMinute = useSession().instance.defaultRequestsPerMinute;
  return (
    <FormDialog
      title="Issue a key"
      description="A key is one caller's identity at this agent. It sees only its own tasks."
      action="Issue key"
      values={{
        name: "",
        ...billingValues(),
        requestsPerMinute,
        expiresAt: null,
        skillIds: [],
        allowedOrigins: [],
        usesDraft: false,
      }}
      onSubmit={async (values) =>
        onIssued(await api.issueKey({ params: { id: agent.id }, body: bodyOf(values) }))
      }
      onClose={onClose}
    >
      <KeyFields agent={agent} />
    </FormDialog>
  );
}

export function EditKeyDialog({ agent, target, onClose }: KeyDialogProps & { agent: Agent }) {
  const api = useApi();
  const { id, name, requestsPerMinute, expiresAt, skillIds, allowedOrigins, usesDraft } = target;
  const isCallers = isCallersKey(target);
  return (
    <FormDialog
      title={`Edit ${name}`}
      action="Save"
      values={{
        name,
        ...billingValues(target),
        requestsPerMinute,
        expiresAt,
        skillIds,
        allowedOrigins,
        ...(isCallers && { usesDraft }),
      }}
      onSubmit={(values) => api.updateKey({ params: { id }, body: bodyOf(values) })}
      onClose={onClose}
    >
      <KeyFields agent={agent} isCallers={isCallers} />
    </FormDialog>
  );
}

export function RotateKeyDialog({
  target,
  onRotated,
  onClose,
}: KeyDialogProps & { onRotated: (key: RotatedKey) => void }) {
  const api = useApi();
  const hasExpired = target.status === "expired";
  return (
    <FormDialog
      title={`Rotate ${target.name}`}
      description="The key gets a new secret, and keeps its tasks and its budget."
      action="Rotate key"
      values={{ graceSeconds: 3600, newCardUrl: false, ...(hasExpired && { expiresAt: target.expiresAt }) }}
      onSubmit={async (body) => onRotated(await api.rotateKey({ params: { id: target.id }, body }))}
      onClose={onClose}
    >
      {hasExpired ? (
        <ExpiryField hint="The key has expired. Move this, or clear it, for the new secret to work." />
      ) : (
        <SelectField
          numeric
          name="graceSeconds"
          label="The old secret stops working"
          options={[
            ["0", "At once"],
            ["3600", "In an hour"],
            ["86400", "In a day"],
            ["604800", "In a week"],
          ]}
        />
      )}
      <CheckField
        name="newCardUrl"
        label="Replace the Card URL too"
        hint="The old one stops working at once."
      />
    </FormDialog>
  );
}

export function RevokeKeyDialog({ target, onClose }: KeyDialogProps) {
  const api = useApi();
  return (
    <FormDialog
      danger
      title={`Revoke ${target.name}?`}
      description="The key, its Card URL and any chat link stop working for good, and its open streams close. Its tasks stay here."
      action="Revoke key"
      onSubmit={() => api.revokeKey({ params: { id: target.id } })}
      onClose={onClose}
    />
  );
}
