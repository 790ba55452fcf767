import clsx from "clsx";
import type { ReactNode } from "react";
import { Link } from "./link";

export interface Column<Row> {
  name: string;
  /** Shown in place of the name, which then only screen readers hear. */
  header?: ReactNode;
  cell: (row: Row) => ReactNode;
  /** Takes the room that the others leave, and cuts its text to fit. */
  grow?: boolean;
  right?: boolean;
  /** The narrowest table that has room for it. */
  from?: keyof typeof shownFrom;
}

export const actionsColumn = <Row,>(cell: (row: Row) => ReactNode): Column<Row> => ({
  name: "Actions",
  header: null,
  cell: (row) => <div className="flex justify-end gap-1">{cell(row)}</div>,
});

const shownFrom = { sm: "@max-lg:hidden", md: "@max-2xl:hidden", lg: "@max-4xl:hidden" };

const cellClass = <Row,>({ grow, right, from }: Column<Row>) =>
  clsx(
    "px-2 whitespace-nowrap first:pl-4 last:pr-4 @lg:px-3",
    grow ? "w-full max-w-0 truncate" : "max-w-56 truncate",
    right ? "text-right tabular-nums" : "text-left",
    from && shownFrom[from],
  );

interface TableProps<Row> {
  label: string;
  rows: Row[];
  columns: (Column<Row> | false)[];
}

export function Table<Row extends { id: string }>({ label, rows, columns }: TableProps<Row>) {
  const shown = columns.filter((column) => column !== false);
  return (
    <div className="@container">
      <table aria-label={label} className="w-full">
        <thead>
          <tr className="bg-sunken text-muted text-xs">
            {shown.map((column) => (
              <th key={column.name} scope="col" className={clsx("h-8 font-medium", cellClass(column))}>
                <span className={clsx(column.header !== undefined && "sr-only")}>{column.name}</span>
                {column.header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.id} className="hover:bg-sunken border-t">
              {shown.map((column) => (
                <td key={column.name} className={clsx("h-11 py-1.5", cellClass(column))}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A cell's text, with a quieter line below it. */
export function TwoLines({
  href,
  below,
  children,
}: {
  href?: string;
  below: ReactNode;
  children: ReactNode;
}) {
  return (
    <>
      <div className="truncate font-medium">
        {href ? <CellLink href={href}>{children}</CellLink> : children}
      </div>
      <div className="text-muted truncate text-xs">{below}</div>
    </>
  );
}

export function CellLink({ href, children }: { href: string; children: ReactNode }) {
  return (
    <Link href={href} className="hover:text-accent -outline-offset-2 hover:underline">
      {children}
    </Link>
  );
}
