import { FlaskConical } from "lucide-react";
import { useRouter } from "next/navigation";
import type { Agent } from "@/lib/contracts/agents";
import { defaultTimeoutSeconds, type TestCase } from "@/lib/contracts/cases";
import type { TaskDetail } from "@/lib/contracts/tasks";
import { useAll, useApi } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { FieldRow, SelectField, TextField } from "../_forms/fields";
import { FormDialog } from "../_forms/form-dialog";
import { shortId } from "../_ui/format";
import { Opener } from "../_ui/opener";
import { optionsOf } from "../_ui/select";
import { ExpectationFields, MessageFields } from "./case-fields";
import { caseForm, caseOf, expectationForm, expectationOf } from "./case-form";

interface CaseDialogProps {
  /** Absent for a new case. */
  start?: TestCase;
  onSave: (testCase: TestCase) => Promise<unknown>;
  onClose: () => void;
}

export function CaseDialog({ start, onSave, onClose }: CaseDialogProps) {
  return (
    <FormDialog
      title={start ? `Edit ${start.name}` : "Add a test case"}
      description="What a caller says, and what the last answer must be like."
      action={start ? "Save" : "Add case"}
      values={caseForm(start)}
      onSubmit={(values) => onSave(caseOf(values))}
      onClose={onClose}
    >
      <TextField name="name" label="Name" />
      <MessageFields />
      <ExpectationFields />
      <FieldRow>
        <TextField
          name="approve"
          label="Approve the tools"
          codec={codecs.commas}
          hint="They run for real. Other approvals are denied."
        />
        <TextField
          name="timeoutSeconds"
          label="Give up after seconds"
          inputMode="decimal"
          placeholder={String(defaultTimeoutSeconds)}
          codec={codecs.optional(codecs.number)}
        />
      </FieldRow>
    </FormDialog>
  );
}

export function SaveAsCase({ task }: { task: TaskDetail }) {
  const api = useApi();
  const router = useRouter();
  const dialog = (close: () => void) => (
    <FormDialog
      title="Save as a test case"
      description="The case sends what this task was sent, and is erased with it. Say what the answer should have been like."
      action="Save case"
      values={{ name: `Task ${shortId(task.id)}`, expect: expectationForm() }}
      onSubmit={({ name, expect }) =>
        api.saveTaskAsCase({ params: { id: task.id }, body: { name, expect: expectationOf(expect) } })
      }
      onDone={() => router.push(`/agents/${task.agentId}/tests`)}
      onClose={close}
    >
      <TextField name="name" label="Name" />
      <ExpectationFields />
    </FormDialog>
  );
  return (
    <Opener icon={FlaskConical} dialog={dialog}>
      Save as a test case
    </Opener>
  );
}

/** A run with a rubric in it needs a judge. */
export function JudgeDialog({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  const api = useApi();
  const { providerId = "", model = "" } =
    (agent.runtime.kind === "model" ? agent.runtime : agent.models?.[0]) ?? {};
  return (
    <FormDialog
      title="Choose a judge"
      description="A model judges each rubric, on both sides alike. Its provider charges you for that."
      action="Run the cases"
      values={{ judge: { providerId, model } }}
      onSubmit={(body) => api.startTestRun({ params: { id: agent.id }, body })}
      onClose={onClose}
    >
      <SelectField
        name="judge.providerId"
        label="Provider"
        options={optionsOf(useAll("listProviders", {}).data)}
        required="Choose a provider, or add one in the settings"
      />
      <TextField name="judge.model" label="Model" />
    </FormDialog>
  );
}
