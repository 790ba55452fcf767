import type { ReactNode } from "react";
import { useForm, type DefaultValues, type FieldValues } from "react-hook-form";
import { ask } from "../_ui/ask";
import { Button } from "../_ui/button";
import { Dialog, DialogActions } from "../_ui/dialog";
import { unsaved } from "../_ui/use-leave-warning";
import { Form, FormError, Submit } from "./form";

interface FormDialogProps<Values extends FieldValues> {
  title: string;
  description?: ReactNode;
  /** The label of the button that submits it. */
  action: string;
  danger?: boolean;
  disabled?: boolean;
  values?: Values & DefaultValues<Values>;
  onSubmit: (values: Values) => Promise<unknown>;
  /** Called once it has been submitted. By default, `onClose`. */
  onDone?: () => void;
  onClose: () => void;
  children?: ReactNode;
}

/** With no fields, it is a plain "are you sure". */
export function FormDialog<Values extends FieldValues>(props: FormDialogProps<Values>) {
  const {
    title,
    description,
    action,
    danger,
    disabled,
    values,
    onSubmit,
    onClose,
    onDone = onClose,
    children,
  } = props;
  const form = useForm<Values>({ defaultValues: values });
  const isEdited = Object.keys(form.formState.dirtyFields).length > 0;

  /** Escape is easily pressed, to close a list of suggestions for one. The button says what it does. */
  async function dismiss() {
    const question = {
      title: "Close without saving?",
      description: unsaved,
      yes: "Close anyway",
      no: "Go back",
    };
    if (!isEdited || (await ask(question))) onClose();
  }

  return (
    <Dialog title={title} description={description} onClose={dismiss}>
      <Form form={form} onSubmit={(values) => onSubmit(values).then(onDone)}>
        {children}
        <FormError />
        <DialogActions>
          <Button onClick={onClose}>{danger ? "Go back" : "Cancel"}</Button>
          <Submit variant={danger ? "danger" : "primary"} disabled={disabled}>
            {action}
          </Submit>
        </DialogActions>
      </Form>
    </Dialog>
  );
}
