import { useId, type ComponentProps, type ReactNode } from "react";

export function Checkbox(props: ComponentProps<"input">) {
  return <input type="checkbox" {...props} className="accent-accent size-4 shrink-0 align-middle" />;
}

export function LabeledCheckbox({
  label,
  hint,
  ...props
}: ComponentProps<"input"> & { label: string; hint?: ReactNode }) {
  const id = useId();
  return (
    <div className="flex min-w-0 gap-2.5">
      <span className="flex h-5 items-center">
        <Checkbox id={id} aria-describedby={hint ? `${id}-hint` : undefined} {...props} />
      </span>
      <div className="min-w-0 wrap-anywhere">
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        {hint && (
          <p id={`${id}-hint`} className="text-muted line-clamp-3 text-xs">
            {hint}
          </p>
        )}
      </div>
    </div>
  );
}
