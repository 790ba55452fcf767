import clsx from "clsx";
import { ChevronDown } from "lucide-react";
import type { ComponentProps } from "react";

export type Options = readonly (readonly [value: string, name: string])[];

export function Select({ options, className, ...props }: ComponentProps<"select"> & { options: Options }) {
  return (
    <span className={clsx("relative block min-w-0", className)}>
      <select {...props} className="control appearance-none truncate pr-7">
        {options.map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
      <ChevronDown className="text-muted pointer-events-none absolute top-1/2 right-2 -translate-y-1/2" />
    </span>
  );
}

export const optionsOf = (things: readonly { id: string; name: string }[] = []): Options =>
  things.map(({ id, name }) => [id, name]);
