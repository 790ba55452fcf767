import { Plus } from "lucide-react";
import { useId } from "react";
import { useFormContext, useWatch } from "react-hook-form";
import { useAll, useRead } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { CheckField, FieldRow, SelectField, TextField } from "../_forms/fields";
import { ProviderDialog } from "../_settings/provider-dialog";
import { Callout } from "../_ui/callout";
import { Opener } from "../_ui/opener";
import { optionsOf } from "../_ui/select";
import type { Draft } from "./draft";

export function ModelFields() {
  const { control, setValue } = useFormContext<Draft>();
  const providerId = useWatch({ control, name: "runtime.providerId" });
  const providers = useAll("listProviders", {}).data;
  const test = useRead(
    "testProvider",
    { params: { id: providerId } },
    { enabled: !!providerId, staleTime: "static" },
  ).data;
  const modelsId = useId();

  return (
    <>
      <FieldRow>
        <div className="space-y-2">
          <SelectField
            name="runtime.providerId"
            label="Provider"
            options={optionsOf(providers)}
            required="Choose a provider, or add one"
          />
          <Opener
            small
            icon={Plus}
            dialog={(close) => (
              <ProviderDialog
                onClose={close}
                onSaved={({ id }) =>
                  setValue("runtime.providerId", id, { shouldDirty: true, shouldValidate: true })
                }
              />
            )}
          >
            Add provider
          </Opener>
        </div>
        <TextField name="runtime.model" label="Model" list={modelsId} hint="Its id at the provider." />
      </FieldRow>
      <datalist id={modelsId}>
        {test?.ok && test.models.map((model) => <option key={model} value={model} />)}
      </datalist>
      {test?.ok === false && (
        <Callout tone="warn" title="The provider did not answer">
          {test.error}
        </Callout>
      )}
      <TextField
        name="runtime.instructions"
        label="Instructions"
        rows={7}
        hint="The system prompt. Callers never see it."
      />
      <FieldRow>
        <TextField
          name="runtime.temperature"
          label="Temperature"
          inputMode="decimal"
          placeholder="Default"
          codec={codecs.optional(codecs.number)}
          hint="From 0 to 2."
        />
        <TextField
          name="maxOutputTokens"
          label="Most output tokens"
          inputMode="numeric"
          codec={codecs.number}
          hint="In one model call."
        />
        <TextField
          name="runtime.maxSteps"
          label="Most steps"
          inputMode="numeric"
          codec={codecs.number}
          hint="Model calls in one turn."
        />
      </FieldRow>
      <CheckField
        name="runtime.askCaller"
        label="May ask the caller a question"
        hint="The task pauses as input-required until the caller answers."
      />
      <CheckField name="runtime.mayReject" label="May reject a task" hint="For requests outside its job." />
      <TextField
        name="runtime.outputSchema"
        label="Output schema"
        rows={5}
        mono
        placeholder='{ "type": "object", "properties": { … } }'
        codec={codecs.optional(codecs.json)}
        hint="Optional. With a JSON Schema, the answer is a validated data artifact."
      />
    </>
  );
}
