import { useWatch } from "react-hook-form";
import { hasApiChoice, providerKinds, type Provider } from "@/lib/contracts/providers";
import { useApi } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { CheckField, SelectField, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";

export const providerKindNames: Record<Provider["kind"], string> = {
  "openai-compatible": "OpenAI-compatible",
  openai: "OpenAI",
  anthropic: "Anthropic",
  google: "Google",
  azure: "Azure OpenAI",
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
      values={{ name, kind, api: provider?.api ?? null, baseUrl, apiKey: "", forget: false }}
      onClose={onClose}
      onSubmit={async ({ apiKey, forget, ...values }) => {
        const body = {
          ...values,
          api: (hasApiChoice(values.kind) && values.api) || null,
          apiKey: apiKey.trim() || (forget ? null : undefined),
        };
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
      <AddressFields />
      <TextField
        name="apiKey"
        label="API key"
        type="password"
        autoComplete="new-password"
        hint={
          provider?.hasApiKey
            ? "One is stored. It is kept unless the URL changes to another address."
            : "Stored encrypted, and never shown again. A local server may need none."
        }
      />
      {provider?.hasApiKey && <CheckField name="forget" label="Forget the stored key" />}
    </FormDialog>
  );
}

const baseUrlHelp: Record<string, { placeholder?: string; hint: string } | undefined> = {
  "openai-compatible": {
    placeholder: "http://localhost:11434/v1",
    hint: "Of Ollama, llama.cpp, vLLM or the like. It usually ends in /v1.",
  },
  azure: {
    placeholder: "https://NAME.openai.azure.com",
    hint: "The resource's endpoint, or a deployment's target URI. An agent's model is a deployment's name.",
  },
};

function AddressFields() {
  const kind: string = useWatch({ name: "kind" });
  return (
    <>
      <TextField
        name="baseUrl"
        label="Base URL"
        type="url"
        codec={codecs.optional(codecs.text)}
        {...(baseUrlHelp[kind] ?? { hint: "Optional. For a proxy." })}
      />
      {hasApiChoice(kind) && (
        <SelectField
          name="api"
          label="API"
          options={[
            ["", "Automatic"],
            ["responses", "Responses"],
            ["chat", "Chat Completions"],
          ]}
          hint={`Automatic is Responses, or Chat Completions with a ${kind === "azure" ? "deployment's" : "base"} URL. The newest models call tools only over Responses.`}
        />
      )}
    </>
  );
}
