import { useRef, type ReactNode } from "react";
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
  /** Absent for a new agent. With `draftRevision`, it is the draft that is being edited. */
  agent?: Agent;
  start: AgentForm;
  onSave: (input: AgentInput) => Promise<void>;
  /** A second way to save, where a draft can be begun. */
  onSaveDraft?: (input: AgentInput) => Promise<void>;
  /** Notices, above the fields. */
  children?: ReactNode;
}

export function Editor({ agent, start, onSave, onSaveDraft, children }: EditorProps) {
  const asDraft = useRef(false);
  const form = useForm<AgentForm>({ defaultValues: start });
  const kind = useWatch({ control: form.control, name: "runtime.kind" });

  return (
    <Form
      form={form}
      onSubmit={(values) => ((asDraft.current && onSaveDraft) || onSave)(inputOf(values))}
      className="grid grid-cols-1 items-start gap-5 xl:grid-cols-[minmax(0,1fr)_22rem]"
    >
      <div className="space-y-5">
        {children}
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
        <SaveBar
          isDraft={!!agent?.draftRevision}
          action={!agent ? "Create agent" : agent.draftRevision ? "Save draft" : "Save changes"}
          offersDraft={!!onSaveDraft}
          onChoose={(isDraft) => (asDraft.current = isDraft)}
        />
      </div>
      <div className="xl:sticky xl:top-5">
        <CardPreview version={(agent?.version ?? 0) + 1} agentId={agent?.id} />
      </div>
    </Form>
  );
}

interface SaveBarProps {
  action: string;
  isDraft: boolean;
  offersDraft: boolean;
  onChoose: (asDraft: boolean) => void;
}

function SaveBar({ action, isDraft, offersDraft, onChoose }: SaveBarProps) {
  const { dirtyFields, errors, isSubmitSuccessful } = useFormState();
  const changed = Object.keys(dirtyFields).length > 0;
  const invalid = Object.keys(errors).some((name) => name !== "root");
  // The page's scroll padding keeps a field that takes the focus from lying behind the bar.
  return (
    <div className="bg-surface sticky bottom-16 z-10 space-y-2 rounded-xl border p-2.5 shadow-lg lg:bottom-4 [html:has(&)]:scroll-pb-52">
      <FormError />
      <div className="flex flex-wrap items-center justify-between gap-x-3 gap-y-1.5 pl-1.5">
        <p className={invalid ? "text-bad" : "text-muted"}>
          {invalid
            ? "Some fields need another look."
            : changed
              ? "Unsaved changes"
              : isDraft
                ? "Callers do not see a draft."
                : "Each save makes a version."}
        </p>
        {/* Reversed, since Enter presses the button that comes first. */}
        <div className="ml-auto flex flex-row-reverse gap-2">
          <Submit disabled={isSubmitSuccessful} onClick={() => onChoose(false)}>
            {action}
          </Submit>
          {offersDraft && (
            <Submit variant="secondary" disabled={isSubmitSuccessful} onClick={() => onChoose(true)}>
              Save as draft
            </Submit>
          )}
        </div>
      </div>
    </div>
  );
}
