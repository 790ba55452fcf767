import clsx from "clsx";

export function Meter({
  label,
  value,
  max,
  warn,
}: {
  label: string;
  value: number;
  max: number;
  warn?: boolean;
}) {
  const percent = max > 0 ? Math.min(100, Math.round((value / max) * 100)) : 100;
  return (
    <div role="meter" aria-label={label} aria-valuenow={percent} className="bg-line h-1 rounded-full">
      <div
        className={clsx("h-full rounded-full", warn ? "bg-warn" : "bg-accent")}
        style={{ width: `${percent}%` }}
      />
    </div>
  );
}
