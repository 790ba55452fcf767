import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { useForm } from "react-hook-form";
import type { ProviderTest } from "@/lib/contracts/providers";
import { useApi } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { TextField } from "../_forms/fields";
import { Form, Submit } from "../_forms/form";
import { Callout } from "../_ui/callout";

/** Makes the call that an agent with these settings would, once, and shows how it went. */
export function ModelTest({ providerId, settings }: { providerId: string; settings: ProviderTest }) {
  const api = useApi();
  const result = useQuery({
    queryKey: ["model test", useId()],
    queryFn: () => api.testProvider({ params: { id: providerId }, body: settings }),
    staleTime: "static",
    gcTime: 0,
  });
  return (
    <Loaded query={result}>
      {(found) =>
        found.ok ? (
          <Callout tone="good" title={`${settings.model} answered.`}>
            It took the same request as a task sends, with its tools, and streamed its reply.
          </Callout>
        ) : (
          <Callout tone="bad" title="Tasks would fail">
            {found.error}
          </Callout>
        )
      }
    </Loaded>
  );
}

/** Asks which of a provider's models to test. A server's list may be missing, or lack a name that works. */
export function ChooseModelTest({ providerId, models }: { providerId: string; models: string[] }) {
  const form = useForm({ defaultValues: { model: models.length === 1 ? String(models[0]) : "" } });
  const [chosen, setChosen] = useState<{ model: string; count: number }>();
  const listId = useId();
  return (
    <Form
      trial
      form={form}
      onSubmit={async ({ model }) => setChosen({ model: model.trim(), count: (chosen?.count ?? 0) + 1 })}
    >
      <TextField
        name="model"
        label="Model"
        list={listId}
        check={(model) => (String(model).trim() ? undefined : "Name the model to test")}
        hint="A list does not show that tasks will work. This makes one short call, as a new agent would."
      />
      <datalist id={listId}>
        {models.map((model) => (
          <option key={model} value={model} />
        ))}
      </datalist>
      <Submit>Test model</Submit>
      {chosen && <ModelTest key={chosen.count} providerId={providerId} settings={{ model: chosen.model }} />}
    </Form>
  );
}
