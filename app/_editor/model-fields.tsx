import { Plus } from "lucide-react";
import { useId } from "react";
import { useFormContext, useWatch } from "react-hook-form";
import { reasoningEfforts } from "@/lib/contracts/agent-spec";
import { useAll, useRead } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { CheckField, FieldRow, SelectField, TextField } from "../_forms/fields";
import { ModelTest } from "../_settings/model-test";
import { ProviderDialog } from "../_settings/provider-dialog";
import { Callout } from "../_ui/callout";
import { Dialog } from "../_ui/dialog";
import { Opener } from "../_ui/opener";
import { optionsOf } from "../_ui/select";
import { inputOf, type AgentForm } from "./agent-form";

/** Tries the form as it stands, saved or not. */
function SettingsTest({ onClose }: { onClose: () => void }) {
  const { runtime, maxOutputTokens } = inputOf(useFormContext<AgentForm>().getValues());
  if (runtime.kind !== "model") return null;
  return (
    <Dialog title={`Test of ${runtime.model}`} onClose={onClose}>
      <ModelTest providerId={runtime.providerId} settings={{ ...runtime, maxOutputTokens }} />
    </Dialog>
  );
}

export function ModelFields() {
  const { control, setValue } = useFormContext<AgentForm>();
  const providerId = useWatch({ control, name: "runtime.providerId" });
  const model = useWatch({ control, name: "runtime.model" });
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
        <div className="space-y-2">
          <TextField
            name="runtime.model"
            label="Model"
            list={modelsId}
            placeholder="Its id at the provider"
          />
          <Opener
            small
            disabled={!providerId || !model.trim()}
            dialog={(close) => <SettingsTest onClose={close} />}
          >
            Test model
          </Opener>
        </div>
      </FieldRow>
      <datalist id={modelsId}>{test?.ok && test.models.map((id) => <option key={id} value={id} />)}</datalist>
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
          hint="In one model call, thinking included."
        />
        <TextField
          name="runtime.maxSteps"
          label="Most steps"
          inputMode="numeric"
          codec={codecs.number}
          hint="Model calls in one turn."
        />
      </FieldRow>
      <FieldRow>
        <SelectField
          name="runtime.reasoningEffort"
          label="Reasoning effort"
          options={[["", "Default"], ...reasoningEfforts.map((effort) => [effort, effort] as const)]}
          hint="How hard a reasoning model thinks. Callers never see its thoughts."
        />
        <TextField
          name="runtime.contextTokens"
          label="Context window"
          inputMode="numeric"
          placeholder="Learnt from the provider"
          codec={codecs.optional(codecs.number)}
          hint="In tokens. Set it for Ollama, which cuts a long prompt silently."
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
