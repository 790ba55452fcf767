import { useWatch } from "react-hook-form";
import { providerKinds, type Provider } from "@/lib/contracts/providers";
import { useApi } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { CheckField, SelectField, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";

export const providerKindNames: Record<Provider["kind"], string> = {
  "openai-compatible": "OpenAI-compatible",
  openai: "OpenAI",
  anthropic: "Anthropic",
  google: "Google",
};

interface ProviderDialogProps {
  /** Absent for a new one. */
  provider?: Provider;
  onSaved?: (provider: Provider) => void;
  onClose: () => void;
}

export function ProviderDialog({ provider, onSaved, onClose }: ProviderDialogProps) {
  const api = useApi();
  const { name = "", kind = "openai-compatible", baseUrl = null } = provider ?? {};
  return (
    <FormDialog
      title={provider ? `Edit ${name}` : "Add a model provider"}
      action={provider ? "Save" : "Add provider"}
      values={{ name, kind, baseUrl, apiKey: "", forget: false }}
      onClose={onClose}
      onSubmit={async ({ apiKey, forget, ...values }) => {
        const body = { ...values, apiKey: apiKey.trim() || (forget ? null : undefined) };
        const saved = await (provider
          ? api.updateProvider({ params: { id: provider.id }, body })
          : api.createProvider({ body }));
        onSaved?.(saved);
      }}
    >
      <TextField name="name" label="Name" />
      {!provider && (
        <SelectField
          name="kind"
          label="Kind"
          options={providerKinds.map((kind) => [kind, providerKindNames[kind]])}
        />
      )}
      <BaseUrlField />
      <TextField
        name="apiKey"
        label="API key"
        type="password"
        autoComplete="new-password"
        hint={
          provider?.hasApiKey
            ? "One is stored. It is kept until you change the URL."
            : "Stored encrypted, and never shown again. A local server may need none."
        }
      />
      {provider?.hasApiKey && <CheckField name="forget" label="Forget the stored key" />}
    </FormDialog>
  );
}

function BaseUrlField() {
  const compatible = useWatch({ name: "kind" }) === "openai-compatible";
  return (
    <TextField
      name="baseUrl"
      label="Base URL"
      type="url"
      codec={codecs.optional(codecs.text)}
      placeholder={compatible ? "http://localhost:11434/v1" : undefined}
      hint={
        compatible
          ? "Of Ollama, llama.cpp, vLLM or the like. It usually ends in /v1."
          : "Optional. For a proxy."
      }
    />
  );
}
