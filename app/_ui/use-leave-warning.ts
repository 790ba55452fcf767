/** Asks before a link, Back or a closed tab takes away what exists only on this page. */
import { useEffect } from "react";
import { ask, type Question } from "./ask";

interface Guard {
  description: string;
  /** The page's entry in the history. */
  href: string;
  state: unknown;
  /** The user has just agreed to leave, so the browser need not ask as well. */
  isWaived?: boolean;
}

const guards: Guard[] = [];

/** The user has agreed, and the click or the step back is being made again. */
let isRepeat = false;

const leaving = (description: string): Question => ({
  title: "Leave this page?",
  description,
  yes: "Leave anyway",
  no: "Stay",
});

/** For code that navigates by itself. */
export async function mayLeave(): Promise<boolean> {
  const guard = guards.at(-1);
  if (!guard) return true;
  guard.isWaived = await ask(leaving(guard.description));
  return guard.isWaived;
}

const isSamePage = (a: string, b: string) => a.split("#")[0] === b.split("#")[0];

async function onClick(event: MouseEvent) {
  const link = event.target instanceof Element ? event.target.closest("a[href]") : null;
  if (isRepeat || guards.length === 0 || !(link instanceof HTMLAnchorElement)) return;
  const opensElsewhere =
    link.target ||
    link.hasAttribute("download") ||
    event.metaKey ||
    event.ctrlKey ||
    event.shiftKey ||
    event.altKey;
  if (opensElsewhere || link.origin !== location.origin || isSamePage(link.href, location.href)) return;

  event.preventDefault();
  event.stopPropagation();
  if (!(await mayLeave())) return;
  isRepeat = true;
  link.click();
  isRepeat = false;
}

/**
 * A step through the history cannot be prevented. So the router is not told of it, and this page is pushed on top
 * of where it led, which is then one step back.
 */
async function onPopState(event: PopStateEvent) {
  const guard = guards.at(-1);
  if (isRepeat) return void (isRepeat = false);
  if (!guard || isSamePage(guard.href, location.href)) return;

  event.stopImmediatePropagation();
  history.pushState(guard.state, "", guard.href);
  if (!(await mayLeave())) return;
  isRepeat = true;
  history.back();
}

/** Returns the function that stops it. */
export function guardLeaving() {
  const stop = new AbortController();
  addEventListener("click", onClick, { capture: true, signal: stop.signal });
  addEventListener("popstate", onPopState, { signal: stop.signal });
  return () => stop.abort();
}

export const unsaved = "Your changes have not been saved, and will be lost.";

/** `mayReload` is for while the page itself may load another, which the browser must not question. */
export function useLeaveWarning(active: boolean, description = unsaved, mayReload = false) {
  useEffect(() => {
    if (!active) return;
    const guard: Guard = { description, href: location.href, state: history.state };
    const warn = (event: Event) => guard.isWaived || event.preventDefault();
    guards.push(guard);
    if (!mayReload) addEventListener("beforeunload", warn);
    return () => {
      guards.splice(guards.indexOf(guard), 1);
      removeEventListener("beforeunload", warn);
    };
  }, [active, description, mayReload]);
}
