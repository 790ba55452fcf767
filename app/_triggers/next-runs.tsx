import { formatMoment } from "../_ui/format";

/** In the schedule's own zone, where its owner can check them. The reader's time is the tooltip. */
export function NextRuns({ times, timeZone }: { times: string[]; timeZone: string }) {
  const format = new Intl.DateTimeFormat(undefined, {
    timeZone,
    weekday: "short",
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    second: times.some((at) => new Date(at).getUTCSeconds() > 0) ? "2-digit" : undefined,
    timeZoneName: "short",
  });
  return (
    <ol aria-label="Next runs" className="tabular-nums max-sm:text-xs">
      {times.map((at) => (
        <li key={at}>
          <time dateTime={at} title={formatMoment(at)}>
            {format.format(new Date(at))}
          </time>
        </li>
      ))}
    </ol>
  );
}
