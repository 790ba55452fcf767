import { Callout } from "./callout";
import { plural } from "./format";

/** What a deletion takes with it: a count, and the name of one and of many. */
export function Losses({ counts }: { counts: [count: number, one: string, many?: string][] }) {
  return (
    <Callout tone="warn" title="This cannot be undone. These go with it:">
      <ul className="list-disc pl-4">
        {counts.map(([count, one, many]) => count > 0 && <li key={one}>{plural(count, one, many)}</li>)}
      </ul>
    </Callout>
  );
}
