/** How a live list changes without moving what is on show. */

export type IdOf<Row> = (row: Row) => string;

/** Each row stays in its place, and is brought up to date. One that has gone stays as it was last seen. */
function refresh<Row>(shown: Row[], latest: Row[], idOf: IdOf<Row>): Row[] {
  const byId = new Map(latest.map((row) => [idOf(row), row]));
  return shown.map((row) => byId.get(idOf(row)) ?? row);
}

/** Every new row goes to the end. */
export function appendNew<Row>(shown: Row[], latest: Row[], idOf: IdOf<Row>): Row[] {
  const known = new Set(shown.map(idOf));
  return [...refresh(shown, latest, idOf), ...latest.filter((row) => !known.has(idOf(row)))];
}

/** A new row waits, unless it belongs at the end, as those of a further page do. */
export function holdOrder<Row>(shown: Row[], latest: Row[], idOf: IdOf<Row>): Row[] {
  const known = new Set(shown.map(idOf));
  const last = latest.findLastIndex((row) => known.has(idOf(row)));
  return [...refresh(shown, latest, idOf), ...(last < 0 ? [] : latest.slice(last + 1))];
}
