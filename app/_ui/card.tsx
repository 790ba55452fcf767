import clsx from "clsx";
import { useId, type ReactNode } from "react";

interface CardProps {
  title?: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** For tables and lists, which run to the card's edges. */
  flush?: boolean;
  children?: ReactNode;
}

export function Card({ title, description, actions, flush, children }: CardProps) {
  const titleId = useId();
  return (
    <section
      aria-labelledby={title && titleId}
      className="bg-surface min-w-0 divide-y overflow-clip rounded-xl border shadow-xs"
    >
      {title && (
        <header className="flex min-h-12 flex-wrap items-center gap-x-4 gap-y-2 px-4 py-2.5">
          <div className="min-w-0 flex-1 basis-40">
            <h2 id={titleId} className="font-semibold wrap-anywhere">
              {title}
            </h2>
            {description && <p className="text-muted mt-0.5">{description}</p>}
          </div>
          {actions && <div className="flex max-w-full flex-wrap items-center gap-2">{actions}</div>}
        </header>
      )}
      {children && <div className={clsx(!flush && "space-y-4 p-4")}>{children}</div>}
    </section>
  );
}

/** Names and their values. One whose value is empty is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-5 gap-y-2">
      {Object.entries(facts).map(
        ([name, value]) =>
          (value || value === 0) && (
            <div key={name} className="contents">
              <dt className="text-muted">{name}</dt>
              <dd className="wrap-anywhere">{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
