import { Paperclip, Plus, Trash2, X } from "lucide-react";
import { useRef } from "react";
import { useController, useFieldArray, useWatch } from "react-hook-form";
import { isAtRest, taskStates } from "@/lib/task-state";
import { readAsPart } from "../_content/read-as-part";
import { useAction } from "../_data/api";
import * as codecs from "../_forms/codecs";
import { FieldRow, SelectField, TextField } from "../_forms/fields";
import { stateLooks } from "../_tasks/state-badge";
import { Button } from "../_ui/button";
import { Disclosure } from "../_ui/disclosure";
import type { SaidForm } from "./case-form";

export function MessageFields() {
  const { fields, append, remove } = useFieldArray({ name: "said" });
  return (
    <>
      {fields.map(({ id }, index) => (
        <Said key={id} index={index} onRemove={fields.length > 1 ? () => remove(index) : undefined} />
      ))}
      <Button small icon={Plus} onClick={() => append({ message: "", files: [] })}>
        Add a further message
      </Button>
    </>
  );
}

function Said({ index, onRemove }: { index: number; onRemove?: () => void }) {
  const path = `said.${index}`;
  const { data }: Partial<SaidForm> = useWatch({ name: path }) ?? {};
  const { field: files } = useController<Record<string, SaidForm["files"]>>({ name: `${path}.files` });
  const picker = useRef<HTMLInputElement>(null);
  const attach = useAction(async (chosen: File[]) => {
    const parts = await Promise.all(chosen.map(readAsPart));
    files.onChange([
      ...files.value,
      ...parts.map(({ filename: name, mediaType, raw: base64 }) => ({ name, mediaType, base64 })),
    ]);
  });
  const isEmpty = (text: unknown) => !text && data === undefined && files.value.length === 0;

  return (
    <div className="space-y-2">
      <TextField
        name={`${path}.message`}
        label={index === 0 ? "Message" : `Message ${index + 1}`}
        rows={2}
        check={(text) => (isEmpty(text) ? "Must not be empty" : undefined)}
      />
      {data !== undefined && (
        <TextField mono name={`${path}.data`} label="Data" rows={3} codec={codecs.json} />
      )}
      <div className="flex flex-wrap gap-2">
        <Button small icon={Paperclip} busy={attach.isPending} onClick={() => picker.current?.click()}>
          Attach files
        </Button>
        <input
          hidden
          multiple
          type="file"
          ref={picker}
          onChange={({ target }) => {
            attach.mutate([...(target.files ?? [])]);
            target.value = "";
          }}
        />
        {files.value.map((file, position) => (
          <Button
            key={position}
            small
            variant="ghost"
            icon={X}
            aria-label={`Remove ${file.name ?? "the file"}`}
            onClick={() => files.onChange(files.value.toSpliced(position, 1))}
          >
            <span className="max-w-48 truncate">{file.name ?? file.url ?? "A file"}</span>
          </Button>
        ))}
        {onRemove && (
          <Button small variant="ghost" icon={Trash2} onClick={onRemove}>
            Remove message {index + 1}
          </Button>
        )}
      </div>
    </div>
  );
}

const states = taskStates.filter(isAtRest).map((state) => [state, stateLooks[state].name] as const);

export function ExpectationFields() {
  return (
    <>
      <FieldRow>
        <TextField
          name="expect.contains"
          label="The answer contains"
          rows={2}
          codec={codecs.lines}
          hint="One text on each line."
        />
        <TextField
          name="expect.lacks"
          label="The answer lacks"
          rows={2}
          codec={codecs.lines}
          hint="In any letter case."
        />
      </FieldRow>
      <TextField
        name="expect.rubric"
        label="Rubric"
        rows={2}
        codec={codecs.optional(codecs.text)}
        hint="Optional. What a good answer is, for a model to judge."
      />
      <Disclosure summary="Further expectations">
        {() => (
          <div className="mt-3 space-y-4">
            <SelectField name="expect.state" label="The task stops as" options={states} />
            <TextField
              mono
              name="expect.matches"
              label="The answer matches"
              rows={1}
              codec={codecs.lines}
              hint="Regular expressions, bare or as /pattern/i."
            />
            <TextField
              mono
              name="expect.schema"
              label="The answer fits this JSON Schema"
              rows={3}
              codec={codecs.optional(codecs.json)}
            />
            <FieldRow>
              <TextField name="expect.calls" label="Calls the tools" codec={codecs.commas} />
              <TextField name="expect.neverCalls" label="Never calls the tools" codec={codecs.commas} />
            </FieldRow>
            <FieldRow>
              <TextField
                name="expect.maxCostMicroUsd"
                label="Most dollars"
                inputMode="decimal"
                codec={codecs.optional(codecs.dollars)}
              />
              <TextField
                name="expect.maxSeconds"
                label="Most seconds"
                inputMode="decimal"
                codec={codecs.optional(codecs.number)}
              />
            </FieldRow>
          </div>
        )}
      </Disclosure>
    </>
  );
}
