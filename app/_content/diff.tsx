import clsx from "clsx";
import { structuredPatch } from "diff";

const looks: Record<string, string> = { "+": "bg-good-wash text-good", "-": "bg-bad-wash text-bad" };
const tags: Record<string, "ins" | "del"> = { "+": "ins", "-": "del" };

export function Diff({ before, after }: { before: string; after: string }) {
  const { hunks } = structuredPatch("", "", before && `${before}\n`, `${after}\n`, "", "", { context: 3 });
  if (hunks.length === 0) return <p className="text-muted">These two are the same.</p>;
  return (
    <div className="bg-sunken divide-y divide-dashed overflow-clip rounded-lg border font-mono text-xs leading-5">
      {hunks.map((hunk) => (
        <div key={hunk.newStart} className="py-1.5">
          {hunk.lines.map((line, index) => {
            const sign = line.charAt(0);
            const Line = tags[sign] ?? "div";
            return (
              <Line key={index} className={clsx("flex px-2 no-underline", looks[sign] ?? "text-soft")}>
                <span className="w-4 shrink-0 select-none">{sign}</span>
                <span className="min-w-0 wrap-anywhere whitespace-pre-wrap">{line.slice(1)}</span>
              </Line>
            );
          })}
        </div>
      ))}
    </div>
  );
}
