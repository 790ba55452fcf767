import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { useState, type ReactNode } from "react";

/** Up to here every row is in the page, so that the browser's own search finds it. */
const wholeUpTo = 100;

interface LongListProps<Item> {
  label: string;
  items: Item[];
  /** What is unfolded in a row stays with it when another comes in above. */
  idOf: (item: Item) => string | number;
  rowHeight: number;
  children: (item: Item, index: number) => ReactNode;
}

/** A list that, when long, renders only the rows near the viewport. Rows may be of any height. */
export function LongList<Item>({ label, items, idOf, rowHeight, children }: LongListProps<Item>) {
  const [list, setList] = useState<HTMLOListElement | null>(null);
  const top = list?.offsetTop ?? 0;
  const rows = useWindowVirtualizer({
    count: items.length,
    estimateSize: () => rowHeight,
    overscan: items.length > wholeUpTo ? 12 : wholeUpTo,
    scrollMargin: top,
    useFlushSync: false,
  });
  const shown = rows.getVirtualItems();
  const paddingTop = (shown[0]?.start ?? top) - top;
  const paddingBottom = rows.getTotalSize() + top - (shown.at(-1)?.end ?? top);

  return (
    <ol ref={setList} aria-label={label} style={{ paddingTop, paddingBottom, overflowAnchor: "none" }}>
      {shown.map(({ index }) => {
        const item = items[index];
        return (
          <li
            key={item ? idOf(item) : index}
            ref={rows.measureElement}
            data-index={index}
            aria-posinset={index + 1}
            aria-setsize={items.length}
          >
            {item && children(item, index)}
          </li>
        );
      })}
    </ol>
  );
}
