import type { ReactNode } from "react";
import type { Agent, AgentVersion } from "@/lib/contracts/agents";
import { useAll, useApi } from "../_data/api";
import { SelectField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { optionsOf } from "../_ui/select";

interface RollBackDialogProps {
  agent: Agent;
  version: AgentVersion;
  onClose: () => void;
  /** What it changes. */
  children: ReactNode;
}

export function RollBackDialog({ agent, version: { number, spec }, onClose, children }: RollBackDialogProps) {
  const api = useApi();
  const wanted = spec.runtime.kind === "model" ? spec.runtime.providerId : undefined;
  const providers = useAll("listProviders", {}, { enabled: !!wanted }).data;
  const isProviderGone = !!wanted && providers?.every(({ id }) => id !== wanted);
  return (
    <FormDialog
      title={`Roll back to version ${number}?`}
      description={`It is saved again as version ${agent.version + 1}, with these changes. Running turns keep the version that they began with.`}
      action="Roll back"
      values={{ providerId: "" }}
      onSubmit={({ providerId }) =>
        api.rollBackAgent({
          params: { id: agent.id },
          body: { version: number, providerId: providerId || undefined },
        })
      }
      onClose={onClose}
    >
      {children}
      {isProviderGone && (
        <SelectField
          name="providerId"
          label="Provider"
          options={optionsOf(providers)}
          required="Choose a provider, or add one in the settings"
          hint="This version's own has been deleted."
        />
      )}
    </FormDialog>
  );
}
