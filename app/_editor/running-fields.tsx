import { useWatch } from "react-hook-form";
import { useRead } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { SelectField, TextField } from "../_forms/fields";
import { Card } from "../_ui/card";
import type { AgentForm } from "./agent-form";

const meanings = {
  fail: "Nothing is ever run twice. The caller is refunded, and may send the task again.",
  resume:
    "The interrupted step is run again, free for the caller, so your provider may bill that call twice. A model's tool call is never repeated, and a module's run starts over with the results of its finished once and model calls. After three crashes in one step, the task fails.",
};

export function RunningFields() {
  const onCrash = useWatch<AgentForm, "onCrash">({ name: "onCrash" });
  const usualDays = useRead("getStorage", {}).data?.retentionDays;
  return (
    <Card
      title="Running"
      description="An ordinary restart or deploy hands tasks over between steps, whatever is set here."
    >
      <SelectField
        name="onCrash"
        label="If a worker crashes"
        options={[
          ["fail", "Fail the task, and refund the turn"],
          ["resume", "Go on from the last paid step"],
        ]}
        hint={meanings[onCrash]}
      />
      <TextField
        name="maxConcurrentTurns"
        label="Most turns at once"
        codec={codecs.optional(codecs.number)}
        inputMode="numeric"
        placeholder="No limit"
        hint="On all replicas together. Further tasks wait their turn."
      />
      <TextField
        name="retentionDays"
        label="Days to keep ended tasks"
        codec={codecs.optional(codecs.number)}
        inputMode="decimal"
        placeholder={usualDays?.toString()}
        hint="Then they are deleted, with their files. Their amounts stay in the ledger."
      />
    </Card>
  );
}
