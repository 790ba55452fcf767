import { BerthError } from "./errors";

/**
 * Says what a change breaks, in sentences for its owner. It throws if the request asked to be refused in that
 * case, so a change calls it once, with all that it has to say, before it commits.
 */
export type Warn = (warnings: string[]) => void;

export class Unconfirmed extends BerthError {
  constructor(readonly warnings: string[]) {
    super("conflict", `Nothing was changed. ${warnings.join(" ")}`);
  }
}

const mostNamed = 10;
const list = new Intl.ListFormat("en-GB");

/** "A, B and C" */
export function listOf(names: string[]): string {
  const rest = names.length - mostNamed;
  return list.format(rest > 0 ? [...names.slice(0, mostNamed), `${rest} more`] : names);
}

/** "the key A", "the keys A and B" */
export const named = (noun: string, things: { name: string }[]) =>
  `the ${noun}${things.length === 1 ? "" : "s"} ${listOf(things.map(({ name }) => name))}`;
