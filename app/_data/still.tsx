/** Nothing moves under the pointer: a change that would move things waits until the pointer has left. */
import { createContext, use, useRef, useState, type PointerEvent, type ReactNode } from "react";
import { appendNew, holdOrder, type IdOf } from "./keep-order";

/** What is on show: `merge` of what was on show and the latest value, each time that this or `mode` changes. */
function useMerged<Value>(latest: Value, mode: unknown, merge: (shown: Value) => Value): Value {
  const [state, setState] = useState({ latest, mode, shown: latest });
  if (state.latest === latest && state.mode === mode) return state.shown;
  const shown = merge(state.shown);
  setState({ latest, mode, shown });
  return shown;
}

/** Every row that has been in the list, in the order of their coming. `rows` must keep its identity between changes. */
export const useSeenRows = <Row,>(rows: Row[], idOf: IdOf<Row>) =>
  useMerged(rows, null, (shown) => appendNew(shown, rows, idOf));

/** React passes a dialog's events up to whatever opened it, though the dialog lies elsewhere. */
const isInside = ({ currentTarget, target }: PointerEvent) => currentTarget.contains(target as Node);

interface StillRowsProps<Row> {
  rows: Row[];
  idOf: IdOf<Row>;
  /** Holds the rows wherever the pointer is. A finger or a keyboard has none. */
  hold?: boolean;
  children: (rows: Row[]) => ReactNode;
}

/** While the pointer is on the list, its rows go on ticking but none comes, goes or changes place. */
export function StillRows<Row>({ rows, idOf, hold = false, children }: StillRowsProps<Row>) {
  const [pointing, setPointing] = useState(false);
  const held = hold || pointing;
  const shown = useMerged(rows, held, (before) => (held ? holdOrder(before, rows, idOf) : rows));
  const shownIds = new Set(shown.map(idOf));
  const waiting = rows.filter((row) => !shownIds.has(idOf(row))).length;
  return (
    <div onPointerMove={(event) => setPointing(isInside(event))} onPointerLeave={() => setPointing(false)}>
      {children(shown)}
      {waiting > 0 && (
        <HeldNote>
          {waiting} new, held while you {hold ? "select" : "point at the list"}
        </HeldNote>
      )}
    </div>
  );
}

const Aiming = createContext(false);

/**
 * For a page whose parts push each other about. While the pointer is on one of its controls, `useStill` holds their
 * data. A click ends that, so that its own result shows.
 */
export function Still({ children }: { children: ReactNode }) {
  const [aiming, setAiming] = useState(false);
  const clicked = useRef<Element | null>(null);
  const controlAt = (target: EventTarget) => (target as Element).closest("a, button:enabled, input");

  function onPointerMove(event: PointerEvent) {
    const control = isInside(event) ? controlAt(event.target) : null;
    if (control !== clicked.current) clicked.current = null;
    setAiming(control !== clicked.current);
  }
  return (
    <div
      className="contents"
      onPointerMove={onPointerMove}
      onPointerLeave={() => setAiming(false)}
      onKeyDown={() => setAiming(false)}
      onClick={({ target }) => {
        clicked.current = controlAt(target);
        setAiming(false);
      }}
    >
      <Aiming value={aiming}>{children}</Aiming>
    </div>
  );
}

/** The value as it was when the pointer came to a control of the <Still> around this. */
export function useStill<Value>(latest: Value): Value {
  const aiming = use(Aiming);
  return useMerged(latest, aiming, (shown) => (aiming ? shown : latest));
}

/** Says why the page is behind. It takes no room and no clicks. */
export const HeldNote = ({
  children = "Updates are held while you point here",
}: {
  children?: ReactNode;
}) => (
  <p role="status" className="pointer-events-none fixed inset-x-0 top-3 z-30 text-center">
    <span className="border-info/30 bg-info-wash text-info rounded-full border px-3 py-1.5 text-xs font-medium shadow-md">
      {children}
    </span>
  </p>
);
