/** What the browser keeps for a link. No cookie is used, since a page in a frame often gets none. */

/** Not `randomUUID`, which a page over plain HTTP lacks. */
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );

const lifetimes = { secret: "localStorage", conversation: "localStorage", draft: "sessionStorage" } as const;

type Name = keyof typeof lifetimes;

const keyOf = (name: Name) => `berth-chat ${location.pathname.replace(/\/+$/, "").slice(-12)} ${name}`;

export function recall(name: Name): string | null {
  try {
    return window[lifetimes[name]].getItem(keyOf(name));
  } catch {
    return null;
  }
}

export function keep(name: Name, value: string): string {
  try {
    window[lifetimes[name]].setItem(keyOf(name), value);
  } catch {
    // Storage is blocked or full. The chat still works, for as long as the page is open.
  }
  return value;
}
