import { Plus, Trash2 } from "lucide-react";
import { useId } from "react";
import { useFieldArray, useWatch } from "react-hook-form";
import { useAll, useRead } from "../_data/api";
import { FieldGroup, FieldRow, SelectField, TextField } from "../_forms/fields";
import { ProviderDialog } from "../_settings/provider-dialog";
import { Button, IconButton } from "../_ui/button";
import { Card } from "../_ui/card";
import { Opener } from "../_ui/opener";
import { optionsOf } from "../_ui/select";
import type { AgentForm } from "./agent-form";

const forServers =
  "An A2A server gets an OpenAI-compatible URL and a key for its task in the headers Berth-Model-Url and Berth-Model-Key.";

function ModelRow({ index, onRemove }: { index: number; onRemove: () => void }) {
  const path = `models.${index}` as const;
  const id = useWatch<AgentForm, `models.${number}.providerId`>({ name: `${path}.providerId` }) ?? "";
  const providers = useAll("listProviders", {}).data;
  const test = useRead("testProvider", { params: { id } }, { enabled: !!id, staleTime: "static" }).data;
  const listId = useId();
  return (
    <li className="flex items-start gap-2">
      <div className="min-w-0 flex-1">
        <FieldRow>
          <SelectField
            name={`${path}.providerId`}
            label="Provider"
            options={optionsOf(providers)}
            required="Choose a provider"
          />
          <TextField
            name={`${path}.model`}
            label={index === 0 ? "Default model" : "Model"}
            list={listId}
            placeholder="Its id at the provider"
          />
        </FieldRow>
        <datalist id={listId}>
          {test?.ok && test.models.map((each) => <option key={each} value={each} />)}
        </datalist>
      </div>
      <div className="pt-6">
        <IconButton icon={Trash2} label={`Remove model ${index + 1}`} onClick={onRemove} />
      </div>
    </li>
  );
}

/** For an agent whose own code calls models. */
export function AllowedModels() {
  const { fields, append, remove } = useFieldArray<AgentForm, "models">({ name: "models" });
  const [first] = useAll("listProviders", {}).data ?? [];
  const isModule = useWatch<AgentForm>({ name: "runtime.kind" }) === "module";
  const add = (providerId: string) => append({ providerId, model: "" });
  return (
    <Card
      title="Models"
      description="The agent's code may call these through Berth. Each call is charged at the token prices below, and the provider's key stays here."
    >
      <FieldGroup name="models" label="Allowed models" hint={isModule ? undefined : forServers}>
        <ul className="space-y-3 empty:hidden">
          {fields.map(({ id }, index) => (
            <ModelRow key={id} index={index} onRemove={() => remove(index)} />
          ))}
        </ul>
        <div className="flex gap-2">
          {first && (
            <Button small icon={Plus} onClick={() => add(first.id)}>
              Allow a model
            </Button>
          )}
          <Opener
            small
            icon={Plus}
            dialog={(close) => <ProviderDialog onClose={close} onSaved={({ id }) => add(id)} />}
          >
            Add provider
          </Opener>
        </div>
      </FieldGroup>
    </Card>
  );
}
