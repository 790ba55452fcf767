import clsx from "clsx";
import type { ReactNode } from "react";

/** A few headline figures in a row. `className` gives the columns of a wide screen. */
export function Tiles({ tiles, className }: { tiles: Record<string, ReactNode>; className: string }) {
  return (
    <dl
      className={clsx("bg-line grid grid-cols-2 gap-px overflow-clip rounded-xl border shadow-xs", className)}
    >
      {Object.entries(tiles).map(([name, value]) => (
        <div key={name} className="bg-surface px-4 py-3 max-md:last:odd:col-span-2">
          <dt className="text-muted">{name}</dt>
          <dd className="mt-0.5 text-xl font-semibold tracking-tight wrap-anywhere tabular-nums">{value}</dd>
        </div>
      ))}
    </dl>
  );
}
