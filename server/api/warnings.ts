import type { OnWarning } from "@/lib/contracts/route";
import { Unconfirmed, type Warn } from "../core/warnings";

export const warningHeader = "Berth-Warning";

/** Gateways take about 4 KB for all of a reply's headers. */
const maxHeaderLength = 2000;

/** Warnings name what users named, so all but printable ASCII is percent-encoded. */
export function headerText(warnings: string[]): string {
  let text = "";
  for (const character of warnings.join(" ")) {
    if (text.length >= maxHeaderLength) return `${text}...`;
    const isPlain = /[ -~]/.test(character) && character !== "%";
    text += isPlain ? character : Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&");
  }
  return text;
}

/** Gathers one request's warnings for its reply. */
export function collectWarnings(onWarning: OnWarning) {
  const warnings: string[] = [];
  const warn: Warn = (found) => {
    warnings.push(...new Set(found));
    if (onWarning === "refuse" && warnings.length > 0) throw new Unconfirmed(warnings);
  };
  return { warnings, warn };
}
