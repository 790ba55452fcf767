import { useState } from "react";
import { CopyButton } from "../_ui/copy";
import { Disclosure } from "../_ui/disclosure";
import { formatCount, formatJson, plural } from "../_ui/format";

const childrenAtOnce = 50;
const charactersAtOnce = 1000;

export function DataTree({
  label,
  value,
  openLevels = 2,
}: {
  label: string;
  value: unknown;
  openLevels?: number;
}) {
  return (
    <div role="group" aria-label={label} className="bg-sunken flex items-start rounded-lg border p-1 pl-2.5">
      <div className="min-w-0 flex-1 py-0.5 font-mono text-xs leading-6">
        {isBranch(value) ? <Children value={value} openLevels={openLevels - 1} /> : <Leaf value={value} />}
      </div>
      <CopyButton text={formatJson(value)} label={`Copy ${label} as JSON`} />
    </div>
  );
}

const isBranch = (value: unknown): value is object =>
  typeof value === "object" && value !== null && Object.keys(value).length > 0;

function Leaf({ value }: { value: unknown }) {
  const [whole, setWhole] = useState(false);
  if (typeof value !== "string") return <span className="text-info">{JSON.stringify(value)}</span>;
  const shown = whole ? value : value.slice(0, charactersAtOnce);
  return (
    <>
      <span className="text-good wrap-anywhere whitespace-pre-wrap">"{shown}"</span>{" "}
      {shown.length < value.length && (
        <button type="button" className="link" onClick={() => setWhole(true)}>
          {plural(value.length - shown.length, "more character")}
        </button>
      )}
    </>
  );
}

function Children({ value, openLevels }: { value: object; openLevels: number }) {
  const [shown, setShown] = useState(childrenAtOnce);
  const entries: [string, unknown][] = Object.entries(value);
  return (
    <ul>
      {entries.slice(0, shown).map(([name, child]) => (
        <li key={name}>
          <Node name={name} value={child} openLevels={openLevels} />
        </li>
      ))}
      {entries.length > shown && (
        <li className="pl-4.5">
          <button type="button" className="link" onClick={() => setShown(shown * 4)}>
            {formatCount(entries.length - shown)} more
          </button>
        </li>
      )}
    </ul>
  );
}

function Node({ name, value, openLevels }: { name: string; value: unknown; openLevels: number }) {
  if (!isBranch(value)) {
    return (
      <div className="pl-4.5 wrap-anywhere">
        {name}: <Leaf value={value} />
      </div>
    );
  }
  const size = plural(Object.keys(value).length, Array.isArray(value) ? "item" : "field");
  return (
    <Disclosure
      startOpen={openLevels > 0}
      summary={
        <>
          <span className="text-ink">{name}:</span> {size}
        </>
      }
    >
      {() => (
        <div className="ml-1.5 border-l pl-1.5">
          <Children value={value} openLevels={openLevels - 1} />
        </div>
      )}
    </Disclosure>
  );
}
