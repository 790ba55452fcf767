import type { PageQuery } from "@/lib/contracts/route";

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

/** Prisma's arguments for a page, and for one row more, which tells whether it is the last. Ids grow with time. */
export const newestFirst = <const Where extends object>({ cursor, limit }: PageQuery, where: Where) => ({
  where: { ...where, AND: { id: { lt: cursor } } },
  orderBy: { id: "desc" } as const,
  take: limit + 1,
});

export function toPage<Row extends { id: string | number }>(
  rows: Row[],
  { limit }: { limit: number },
): Page<Row> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit), nextCursor: last ? String(last.id) : null };
}

/** As many of the first items as fit in `bytes`, and at least one. */
export function firstWithin<Item>(bytes: number, items: Item[], sizeOf: (item: Item) => number): Item[] {
  const over = items.findIndex((item) => (bytes -= sizeOf(item)) < 0);
  return over === -1 ? items : items.slice(0, Math.max(1, over));
}
