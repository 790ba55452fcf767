/** What every page is held to: nothing serious for axe, and nothing that overflows on a phone. */
import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { fullMatrix } from "@/test/support/matrix";
import { settled } from "./browser";

const desktop = { width: 1360, height: 860 };
export const phone = { width: 390, height: 800 };

function seriousViolations(page: Page) {
  return page.evaluate<string[]>(`axe.run({ resultTypes: ["violations"] }).then(({ violations }) => violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => id + ": " + html + failureSummary)))`);
}

/** Whatever sticks out of the screen or of its card, other than inside something that scrolls or is cut with an ellipsis. */
export function overflows(page: Page) {
  return page.evaluate(() => {
    const contained = (element: Element | null): boolean =>
      !!element &&
      (/auto|scroll|hidden/.test(getComputedStyle(element).overflowX) || contained(element.parentElement));
    const sticksOut = (element: Element) => {
      const edge = element.parentElement?.closest("section")?.getBoundingClientRect().right ?? innerWidth;
      return element.getBoundingClientRect().right > edge + 1 && !contained(element.parentElement);
    };
    const found = [...document.querySelectorAll("main *, header *, [role=dialog] *")].filter(sticksOut);
    if (document.documentElement.scrollWidth > innerWidth) found.push(document.documentElement);
    return found.slice(0, 3).map((element) => element.outerHTML.slice(0, 200));
  });
}

const looks = [
  ...(fullMatrix ? [{ colorScheme: "dark" as const, viewport: desktop }] : []),
  { colorScheme: "light" as const, viewport: phone },
];

export async function audit(page: Page) {
  await settled(page);
  await page.evaluate(axe.source);
  const where = new URL(page.url()).pathname;
  for (const { colorScheme, viewport } of looks) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    expect.soft(await seriousViolations(page), `${where}, ${colorScheme}`).toEqual([]);
  }
  expect.soft(await overflows(page), `${where}, at 390 px`).toEqual([]);
}
