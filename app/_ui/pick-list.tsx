import type { ReactNode } from "react";

interface PickListProps<Item, Id> {
  label: string;
  items: Item[];
  idOf: (item: Item) => Id;
  picked: Id | undefined;
  onPick: (id: Id) => void;
  children: (item: Item) => ReactNode;
}

/** A list of which one item is shown in full beside it. */
export function PickList<Item, Id extends string | number>(props: PickListProps<Item, Id>) {
  const { label, items, idOf, picked, onPick, children } = props;
  return (
    <ul aria-label={label} className="max-h-64 divide-y overflow-y-auto md:max-h-[70vh]">
      {items.map((item) => (
        <li key={idOf(item)}>
          <button
            type="button"
            aria-current={idOf(item) === picked}
            onClick={() => onPick(idOf(item))}
            className="hover:bg-sunken aria-[current=true]:border-accent aria-[current=true]:bg-sunken block w-full border-l-2 border-transparent px-3.5 py-2.5 text-left -outline-offset-2"
          >
            {children(item)}
          </button>
        </li>
      ))}
    </ul>
  );
}
