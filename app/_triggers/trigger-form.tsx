import { useId, useState } from "react";
import { useWatch } from "react-hook-form";
import { isCallersKey } from "@/lib/contracts/keys";
import type { SavedTrigger, Trigger } from "@/lib/contracts/triggers";
import { cronProblem, findTimeZone, timesAfter } from "@/lib/schedule";
import { useAgent } from "../_agents/agent-frame";
import { BudgetFields, budgetFrom, budgetValues } from "../_customers/budget";
import { useAll, useApi } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { FieldRow, SelectField, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { Facts } from "../_ui/card";
import { optionsOf } from "../_ui/select";
import { NextRuns } from "./next-runs";
import { signatureNames } from "./trigger-runs";

const optionalText = codecs.optional(codecs.text);

/** A list of choices has no null, so "" stands for a new key and for no signature. */
function valuesOf(target?: Trigger) {
  const schedule = target?.kind === "schedule" ? target : undefined;
  const webhook = target?.kind === "webhook" ? target : undefined;
  return {
    name: target?.name ?? "",
    resultUrl: target?.resultUrl ?? null,
    keyId: target?.keyId ?? "",
    budget: budgetValues(null, "lifetime"),
    cron: schedule?.cron ?? "0 9 * * MON-FRI",
    timeZone: schedule?.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    message: schedule?.message ?? "",
    overlap: schedule?.overlap ?? "skip",
    template: webhook?.template ?? null,
    signature: webhook?.signature ?? "",
    secret: "",
  };
}

type Values = ReturnType<typeof valuesOf>;

function bodyOf(kind: Trigger["kind"], values: Values) {
  const { name, resultUrl, keyId, budget, cron, timeZone, message, overlap, template, signature, secret } =
    values;
  const common = { name, resultUrl, keyId: keyId || null, budget: keyId ? null : budgetFrom(budget) };
  return kind === "schedule"
    ? { kind, ...common, cron, timeZone, message, overlap }
    : { kind, ...common, template, signature: signature || null, secret: (signature && secret) || undefined };
}

function ScheduleFields() {
  const listId = useId();
  const [now] = useState(() => new Date());
  const typed = useWatch<Values, ["cron", "timeZone"]>({ name: ["cron", "timeZone"] });
  const [cron, timeZone] = [typed[0].trim(), findTimeZone(typed[1].trim())];
  const times =
    timeZone && !cronProblem(cron) && timesAfter({ cron, timeZone }, now, 3).map((at) => at.toISOString());
  return (
    <>
      <FieldRow>
        <TextField name="cron" label="Cron" hint="Minute, hour, day, month, weekday." />
        <TextField name="timeZone" label="Time zone" list={listId} />
      </FieldRow>
      <datalist id={listId}>
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
      <div className="bg-sunken min-h-19 rounded-lg px-3 py-2">
        <Facts facts={{ "Next runs": times ? <NextRuns times={times} timeZone={timeZone} /> : "None" }} />
      </div>
      <TextField name="message" label="Message" rows={3} placeholder="What the agent is sent each time" />
      <SelectField
        name="overlap"
        label="While the last run is still going"
        options={[
          ["skip", "Skip this one"],
          ["allow", "Run anyway"],
        ]}
      />
    </>
  );
}

function WebhookFields({ savedSignature }: { savedSignature: string }) {
  const signature = useWatch<Values, "signature">({ name: "signature" });
  return (
    <>
      <TextField
        mono
        name="template"
        label="Template"
        rows={3}
        codec={optionalText}
        placeholder="Triage this issue: {{body.issue.title}}"
        hint="Leave it empty to send the whole body. It takes {{body}}, {{body.FIELD}} and {{headers.NAME}}."
      />
      <SelectField
        name="signature"
        label="Signature"
        options={[["", "Not checked"], ...Object.entries(signatureNames)]}
      />
      {signature && (
        <TextField
          name="secret"
          label="Secret"
          type="password"
          autoComplete="new-password"
          hint={
            signature === savedSignature
              ? "Leave it empty to keep the one that is saved."
              : "What the sender signs with."
          }
        />
      )}
    </>
  );
}

function KeyFields({ currentId }: { currentId?: string }) {
  const keys = useAll("listAgentKeys", { params: { id: useAgent().id } }).data ?? [];
  const usable = keys
    .filter((key) => key.id === currentId || (key.status === "active" && isCallersKey(key)))
    .map(({ id, name, status }) => ({ id, name: status === "active" ? name : `${name} (${status})` }));
  const keyId = useWatch<Values, "keyId">({ name: "keyId" });
  return (
    <>
      <SelectField name="keyId" label="Key" options={[["", "A new key of its own"], ...optionsOf(usable)]} />
      {!keyId && <BudgetFields hint="In US dollars, for the new key." />}
    </>
  );
}

interface TriggerFormProps {
  kind: Trigger["kind"];
  target?: Trigger;
  onSaved: (saved: SavedTrigger) => void;
  onClose: () => void;
}

export function TriggerForm({ kind, target, onSaved, onClose }: TriggerFormProps) {
  const api = useApi();
  const agent = useAgent();
  const values = valuesOf(target);
  const save = (body: ReturnType<typeof bodyOf>) =>
    target
      ? api.updateTrigger({ params: { id: target.id }, body })
      : api.createTrigger({ params: { id: agent.id }, body });
  return (
    <FormDialog
      title={target ? `Edit ${target.name}` : `Add a ${kind}`}
      action={target ? "Save" : `Add ${kind}`}
      values={values}
      onSubmit={async (typed) => onSaved(await save(bodyOf(kind, typed)))}
      onClose={onClose}
    >
      <TextField name="name" label="Name" />
      {kind === "schedule" ? <ScheduleFields /> : <WebhookFields savedSignature={values.signature} />}
      <KeyFields currentId={target?.keyId} />
      <TextField
        name="resultUrl"
        label="Post each result to"
        inputMode="url"
        placeholder="https://"
        codec={optionalText}
        hint="Optional. It is sent each task that ends or pauses, signed with the key's webhook secret."
      />
    </FormDialog>
  );
}
