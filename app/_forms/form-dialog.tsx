import type { ReactNode } from "react";
import { useForm, type DefaultValues, type FieldValues } from "react-hook-form";
import { Button } from "../_ui/button";
import { Dialog, DialogActions } from "../_ui/dialog";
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
  return (
    <Dialog title={title} description={description} onClose={onClose}>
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
