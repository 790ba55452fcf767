/** What an agent offers its callers, whatever its runtime. */
import { useWatch } from "react-hook-form";
import { useChargesTokens } from "../_agents/price";
import * as codecs from "../_forms/codecs";
import { CheckField, FieldRow, SelectField, TextField } from "../_forms/fields";
import { ListField } from "../_forms/list-field";
import { Card } from "../_ui/card";
import type { AgentForm } from "./agent-form";
import { ModelCosts } from "./model-cost";

const blankSkill = { id: "", name: "", description: "", tags: [], examples: [] };

export function SkillFields() {
  const modes = { codec: codecs.optional(codecs.commas), placeholder: "As its runtime" };
  return (
    <Card title="What it offers">
      <ListField
        name="skills"
        label="Skills"
        noun="skill"
        blank={blankSkill}
        hint="With none, the Card lists those of the runtime."
      >
        {(path) => (
          <>
            <FieldRow>
              <TextField name={`${path}.name`} label="Skill name" />
              <TextField name={`${path}.id`} label="Skill id" hint="Keys are limited to skills by id." />
            </FieldRow>
            <TextField name={`${path}.description`} label="What it does" rows={2} />
            <TextField name={`${path}.tags`} label="Tags" codec={codecs.commas} hint="Joined by commas." />
            <TextField
              name={`${path}.examples`}
              label="Examples"
              rows={2}
              codec={codecs.lines}
              hint="One request on each line."
            />
          </>
        )}
      </ListField>
      <FieldRow>
        <TextField
          name="inputModes"
          label="Takes"
          {...modes}
          hint="Media types, such as text/plain, image/*"
        />
        <TextField name="outputModes" label="Gives" {...modes} hint="Media types, such as application/json" />
      </FieldRow>
    </Card>
  );
}

export function PriceFields() {
  const amount = { codec: codecs.dollars, inputMode: "decimal" } as const;
  const [kind, name, models] = useWatch<AgentForm, ["runtime.kind", "runtime.name", "models"]>({
    name: ["runtime.kind", "runtime.name", "models"],
  });
  const hint = useChargesTokens({ kind, name }, models)
    ? undefined
    : "Never charged: this agent reports no tokens.";
  return (
    <Card title="Price" description="In US dollars, charged against each key's budget.">
      <FieldRow>
        <TextField name="priceMicroUsd.perTask" label="Per task" {...amount} />
        <TextField
          name="priceMicroUsd.perMillionInputTokens"
          label="Per 1M input tokens"
          {...amount}
          hint={hint}
        />
        <TextField
          name="priceMicroUsd.perMillionOutputTokens"
          label="Per 1M output tokens"
          {...amount}
          hint={hint}
        />
      </FieldRow>
      <ModelCosts />
      {kind !== "model" && !!models?.length && (
        <TextField
          name="maxOutputTokens"
          label="Most output tokens"
          inputMode="numeric"
          codec={codecs.number}
          hint="In one model call. Their price is held while it runs."
        />
      )}
    </Card>
  );
}

export function ProtocolFields() {
  return (
    <Card title="Protocol">
      <SelectField
        name="protocol.replyWith"
        label="Answers with"
        options={[
          ["task", "A task, which callers can follow and look up"],
          ["message", "A direct message, with no visible task"],
        ]}
      />
      <CheckField
        name="protocol.olderVersions"
        label="Speak older versions too"
        hint="A2A 0.3 and the first-generation methods, such as tasks/send."
      />
      <CheckField
        name="protocol.deduplicateMessageIds"
        label="Treat a repeated message as a retry"
        hint="The same messageId with the same content gets the first task, with one run and one charge."
      />
    </Card>
  );
}
