import { useQueryClient } from "@tanstack/react-query";
import { use, useRef, type ComponentProps, type ReactNode } from "react";
import { FormProvider, useFormState, type FieldValues, type Path, type UseFormReturn } from "react-hook-form";
import { ApiError } from "@/lib/api-client";
import { Declined, messageOf } from "../_data/errors";
import { SessionContext } from "../_data/session";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { unsaved, useLeaveWarning } from "../_ui/use-leave-warning";
import { placeErrors } from "./place-errors";

interface FormProps<Values extends FieldValues> {
  form: UseFormReturn<Values>;
  onSubmit: (values: Values) => Promise<unknown>;
  /** It saves nothing, so it may be submitted again, and left without a question. */
  trial?: boolean;
  className?: string;
  children: ReactNode;
}

/**
 * Its fields are named as the API's are, so the API's complaints land beside them. It is submitted once, however
 * often that is asked for, until it fails or is edited again.
 */
export function Form<Values extends FieldValues>({
  form,
  onSubmit,
  trial,
  className = "space-y-4",
  children,
}: FormProps<Values>) {
  const client = useQueryClient();
  const isSignedIn = use(SessionContext) !== null;
  const stage = useRef<"open" | "submitting" | "submitted">("open");

  async function submit(values: Values, element: HTMLFormElement) {
    try {
      await onSubmit(values);
      if (!trial) stage.current = "submitted";
    } catch (error) {
      if (error instanceof Declined) throw error;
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
        onChange={() => {
          if (stage.current === "submitted") stage.current = "open";
        }}
        onSubmit={async (event) => {
          event.preventDefault();
          // A form in a dialog is, to React, inside the form that opened it.
          event.stopPropagation();
          if (stage.current !== "open") return;
          stage.current = "submitting";
          const element = event.currentTarget;
          // Declined passes through the form library, so that it does not count as a success.
          await form
            .handleSubmit((values) => submit(values, element))(event)
            .catch((error) => {
              if (!(error instanceof Declined)) throw error;
            });
          if (stage.current === "submitting") stage.current = "open";
        }}
      >
        {children}
        {isSignedIn && !trial && <LeaveWarning />}
      </form>
    </FormProvider>
  );
}

function LeaveWarning() {
  const { dirtyFields, isSubmitting, isSubmitSuccessful } = useFormState();
  useLeaveWarning(Object.keys(dirtyFields).length > 0 && !isSubmitSuccessful, unsaved, isSubmitting);
  return null;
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
