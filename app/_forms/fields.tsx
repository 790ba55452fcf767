import clsx from "clsx";
import { useId, useRef, useState, type ChangeEvent, type ComponentProps, type ReactNode } from "react";
import { get, useController, useFormState } from "react-hook-form";
import { messageOf } from "../_data/errors";
import { LabeledCheckbox } from "../_ui/checkbox";
import { Select, type Options } from "../_ui/select";
import { text, type Codec } from "./codecs";

interface FieldProps {
  name: string;
  label: string;
  hint?: ReactNode;
}

interface FrameProps extends Omit<FieldProps, "name"> {
  error: string | undefined;
  children: (control: { id: string; "aria-invalid": boolean; "aria-describedby": string }) => ReactNode;
}

function Frame({ label, hint, error, children }: FrameProps) {
  const id = useId();
  return (
    <div className="min-w-0">
      <label htmlFor={id} className="mb-1.5 block font-medium wrap-anywhere">
        {label}
      </label>
      {children({ id, "aria-invalid": !!error, "aria-describedby": `${id}-note` })}
      <Note id={`${id}-note`} hint={hint} error={error} />
    </div>
  );
}

function Note({ id, hint, error }: { id?: string; hint?: ReactNode; error?: string }) {
  return (
    <p
      id={id}
      role={error && "alert"}
      className={clsx("mt-1.5 text-xs wrap-anywhere empty:hidden", error ? "text-bad" : "text-muted")}
    >
      {error ?? hint}
    </p>
  );
}

type InputProps = Pick<
  ComponentProps<"input">,
  "type" | "placeholder" | "autoComplete" | "inputMode" | "list" | "autoFocus"
>;

interface TextFieldProps extends FieldProps, InputProps {
  /** For a value that is not plain text. */
  codec?: Codec<unknown>;
  /** Makes it a text area. */
  rows?: number;
  mono?: boolean;
  /** Returns what is wrong, where the API would not say it as well. */
  check?: (value: unknown) => string | undefined;
}

/** What was typed, for as long as the form still holds the value that it gave. */
interface Typing {
  typed: string;
  held: string;
  problem?: string;
}

export function TextField({ name, label, hint, codec = text, rows, mono, check, ...input }: TextFieldProps) {
  const [typing, setTyping] = useState<Typing>();
  // Validation runs before the next render, so it cannot read the state.
  const latest = useRef<Typing>(undefined);
  const element = useRef<HTMLInputElement>(null);
  function validate(value: unknown) {
    // A date with no time reads as empty, and only the browser knows that it is not.
    if (element.current?.validity.badInput) return "Must have both a date and a time, or be cleared";
    return (
      (latest.current?.held === codec.format(value) ? latest.current.problem : undefined) ?? check?.(value)
    );
  }
  const { field, fieldState } = useController({ name, rules: { validate } });
  const held = codec.format(field.value);

  function onChange({ target: { value: typed } }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) {
    let value: unknown = field.value;
    let problem: string | undefined;
    try {
      value = codec.parse(typed);
    } catch (error) {
      problem = messageOf(error);
    }
    latest.current = { typed, held: codec.format(value), problem };
    setTyping(latest.current);
    field.onChange(value);
  }

  const shared = {
    ...field,
    value: typing?.held === held ? typing.typed : held,
    onChange,
    spellCheck: !mono && undefined,
  };
  return (
    <Frame label={label} hint={hint} error={fieldState.error?.message}>
      {(control) =>
        rows ? (
          <textarea
            {...control}
            {...shared}
            rows={rows}
            placeholder={input.placeholder}
            className={clsx("control block", mono && "font-mono sm:text-xs sm:leading-5")}
          />
        ) : (
          <input
            autoComplete="off"
            {...input}
            {...control}
            {...shared}
            ref={(node) => {
              element.current = node;
              field.ref(node);
            }}
            className="control"
          />
        )
      }
    </Frame>
  );
}

interface SelectFieldProps extends FieldProps {
  options: Options;
  /** Said if nothing is chosen. */
  required?: string;
  numeric?: boolean;
  onChange?: (value: string) => void;
}

export function SelectField({ name, label, hint, options, required, numeric, onChange }: SelectFieldProps) {
  const { field, fieldState } = useController({ name, rules: { required } });
  const value = String(field.value ?? "");
  return (
    <Frame label={label} hint={hint} error={fieldState.error?.message}>
      {(control) => (
        <Select
          {...control}
          {...field}
          value={value}
          options={options.some(([option]) => option === value) ? options : [[value, "Choose…"], ...options]}
          onChange={({ target }) => {
            field.onChange(numeric ? Number(target.value) : target.value);
            onChange?.(target.value);
          }}
        />
      )}
    </Frame>
  );
}

export function CheckField({ name, label, hint }: FieldProps) {
  const { value, ...field } = useController({ name }).field;
  return <LabeledCheckbox {...field} checked={!!value} label={label} hint={hint} />;
}

/** Several controls that make up one value. */
export function FieldGroup({ name, label, hint, children }: FieldProps & { children: ReactNode }) {
  const error: { message?: unknown } | undefined = get(useFormState({ name }).errors, name);
  const message = typeof error?.message === "string" ? error.message : undefined;
  return (
    <fieldset name={name} className="min-w-0">
      <legend className="mb-1.5 font-medium wrap-anywhere">{label}</legend>
      <div className="space-y-2.5">{children}</div>
      <Note hint={hint} error={message} />
    </fieldset>
  );
}

/** A list of the ids that are ticked. */
export function ChoicesField({ options, ...group }: FieldProps & { options: Options }) {
  const { field } = useController<Record<string, string[]>>({ name: group.name });
  const gone = field.value.filter((id) => !options.some(([option]) => option === id));
  return (
    <FieldGroup {...group}>
      {[...options, ...gone.map((id) => [id, `${id} (no longer there)`] as const)].map(([id, name]) => (
        <LabeledCheckbox
          key={id}
          label={name}
          checked={field.value.includes(id)}
          onChange={({ target }) =>
            field.onChange(
              target.checked ? [...field.value, id] : field.value.filter((other) => other !== id),
            )
          }
        />
      ))}
    </FieldGroup>
  );
}

/** Fields side by side, where there is room. */
export function FieldRow({ children }: { children: ReactNode }) {
  return <div className="grid gap-4 sm:auto-cols-fr sm:grid-flow-col">{children}</div>;
}
