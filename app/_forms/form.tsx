import { useQueryClient } from "@tanstack/react-query";
import type { ComponentProps, ReactNode } from "react";
import { FormProvider, useFormState, type FieldValues, type Path, type UseFormReturn } from "react-hook-form";
import { ApiError } from "@/lib/api-client";
import { messageOf } from "../_data/errors";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { placeErrors } from "./place-errors";

interface FormProps<Values extends FieldValues> {
  form: UseFormReturn<Values>;
  onSubmit: (values: Values) => Promise<unknown>;
  className?: string;
  children: ReactNode;
}

/** Its fields are named as the API's are, so the API's complaints land beside them. */
export function Form<Values extends FieldValues>({
  form,
  onSubmit,
  className = "space-y-4",
  children,
}: FormProps<Values>) {
  const client = useQueryClient();

  async function submit(values: Values, element: HTMLFormElement) {
    try {
      await onSubmit(values);
    } catch (error) {
      const names = Array.from(element.elements, (control) => control.getAttribute("name") ?? "");
      const { placed, whole } = placeErrors(error instanceof ApiError ? error.errors : [], names);
      placed.forEach(({ field, message }, index) =>
        form.setError(field as Path<Values>, { message }, { shouldFocus: index === 0 }),
      );
      if (!whole) form.setError("root", { message: messageOf(error) });
    }
    // After a refusal too, which often means that something has changed meanwhile.
    void client.invalidateQueries();
  }

  return (
    <FormProvider {...form}>
      <form
        noValidate
        method="post"
        className={className}
        onSubmit={(event) => {
          // A form in a dialog is, to React, inside the form that opened it.
          event.stopPropagation();
          const element = event.currentTarget;
          void form.handleSubmit((values) => submit(values, element))(event);
        }}
      >
        {children}
      </form>
    </FormProvider>
  );
}

/** What went wrong, where no one field is at fault. */
export function FormError() {
  const { root } = useFormState().errors;
  return root && <Callout tone="bad" title={root.message} />;
}

export function Submit(props: ComponentProps<typeof Button>) {
  const { isSubmitting, isReady } = useFormState();
  return (
    <Button
      variant="primary"
      {...props}
      type="submit"
      busy={isSubmitting}
      disabled={!isReady || props.disabled}
    />
  );
}
