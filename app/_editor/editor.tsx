import { useForm, useFormState, useWatch } from "react-hook-form";
import type { Agent, AgentInput } from "@/lib/contracts/agents";
import { TextField } from "../_forms/fields";
import { Form, FormError, Submit } from "../_forms/form";
import { Card } from "../_ui/card";
import { AllowedModels } from "./allowed-models";
import { CardPreview } from "./card-preview";
import { ConnectedFields } from "./connected-fields";
import { inputOf, type AgentForm } from "./agent-form";
import { KindField } from "./kind-field";
import { ModelFields } from "./model-fields";
import { ModuleFields } from "./module-fields";
import { PriceFields, ProtocolFields, SkillFields } from "./offer-fields";
import { RemoteFields } from "./remote-fields";
import { RunningFields } from "./running-fields";
import { DelegateFields, ToolFields } from "./tool-fields";

interface EditorProps {
  /** Absent for a new agent. */
  agent?: Agent;
  start: AgentForm;
  onSave: (input: AgentInput) => Promise<void>;
}

export function Editor({ agent, start, onSave }: EditorProps) {
  const form = useForm<AgentForm>({ defaultValues: start });
  const kind = useWatch({ control: form.control, name: "runtime.kind" });

  return (
    <Form
      form={form}
      onSubmit={(values) => onSave(inputOf(values))}
      className="grid grid-cols-1 items-start gap-5 xl:grid-cols-[minmax(0,1fr)_22rem]"
    >
      <div className="space-y-5">
        <Card title="About">
          <TextField name="name" label="Name" />
          <TextField
            name="description"
            label="Description"
            rows={2}
            hint="Callers, and their models, read this to decide when to use the agent."
          />
        </Card>
        <Card title="What does the work">
          <KindField />
          {kind === "module" && <ModuleFields />}
          {kind === "model" && <ModelFields />}
          {kind === "remote" && <RemoteFields agent={agent} />}
          {kind === "connected" && <ConnectedFields selfId={agent?.id} />}
        </Card>
        {kind === "model" && (
          <Card title="Tools and delegation">
            <ToolFields />
            <DelegateFields selfId={agent?.id} />
          </Card>
        )}
        {kind !== "model" && <AllowedModels />}
        <SkillFields />
        <PriceFields />
        <RunningFields />
        <ProtocolFields />
        <SaveBar action={agent ? "Save changes" : "Create agent"} />
      </div>
      <div className="xl:sticky xl:top-5">
        <CardPreview version={(agent?.version ?? 0) + 1} agentId={agent?.id} />
      </div>
    </Form>
  );
}

function SaveBar({ action }: { action: string }) {
  const { dirtyFields, errors, isSubmitSuccessful } = useFormState();
  const changed = Object.keys(dirtyFields).length > 0;
  const invalid = Object.keys(errors).some((name) => name !== "root");
  // The page's scroll padding keeps a field that takes the focus from lying behind the bar.
  return (
    <div className="bg-surface sticky bottom-16 z-10 space-y-2 rounded-xl border p-2.5 shadow-lg lg:bottom-4 [html:has(&)]:scroll-pb-52">
      <FormError />
      <div className="flex items-center justify-between gap-3 pl-1.5">
        <p className={invalid ? "text-bad" : "text-muted"}>
          {invalid
            ? "Some fields need another look."
            : changed
              ? "Unsaved changes"
              : "Each save makes a version."}
        </p>
        <Submit disabled={isSubmitSuccessful}>{action}</Submit>
      </div>
    </div>
  );
}
