import clsx from "clsx";
import { Check } from "lucide-react";
import { useRead } from "../_data/api";
import { useSession } from "../_data/session";
import { Badge } from "../_ui/badge";
import { Link } from "../_ui/link";
import { templates } from "./templates";

const steps = [
  ["Create an agent", "Start from a template."],
  ["Issue a key", "Each caller gets its own, with a Card URL."],
  ["Make the first call", "Paste a snippet, and watch the task arrive."],
];

/** The way to a first finished task. It goes for good once the workspace has one. */
export function FirstSteps({ done }: { done: number }) {
  const { canEdit } = useSession();
  const finished = useRead("listTasks", { query: { state: "completed", limit: 1 } });
  if (!canEdit || finished.data?.items.length !== 0) return null;
  return (
    <ol
      aria-label="First steps"
      className="bg-surface grid gap-x-6 gap-y-3 rounded-xl border p-4 shadow-xs md:grid-cols-3"
    >
      {steps.map(([title, detail], index) => (
        <li key={title} aria-current={index === done ? "step" : undefined} className="flex gap-3">
          <span
            className={clsx(
              "grid size-6 shrink-0 place-items-center rounded-full text-xs font-semibold",
              index < done && "bg-good-wash text-good",
              index === done && "bg-accent text-on-accent",
              index > done && "bg-hover text-muted",
            )}
          >
            {index < done ? <Check role="img" aria-label="Done" className="size-3.5" /> : index + 1}
          </span>
          <div>
            <p className={clsx("leading-6 font-medium", index !== done && "text-muted")}>{title}</p>
            <p className="text-muted text-xs">{detail}</p>
          </div>
        </li>
      ))}
    </ol>
  );
}

export function TemplateCards() {
  return (
    <ul aria-label="Templates" className="grid gap-3 sm:grid-cols-2 xl:grid-cols-3">
      {templates.map(({ id, title, summary, icon: Icon, needs }) => (
        <li key={id} className="flex">
          <Link
            href={`/agents/new?template=${id}`}
            className="bg-surface hover:border-accent flex-1 rounded-xl border p-4 shadow-xs"
          >
            <span className="flex items-center gap-3">
              <span className="bg-accent-wash text-accent grid size-9 shrink-0 place-items-center rounded-lg">
                <Icon />
              </span>
              <span className="flex-1 font-semibold">{title}</span>
              <Badge tone={needs ? "neutral" : "good"}>{needs ?? "Ready to run"}</Badge>
            </span>
            <span className="text-muted mt-3 block">{summary}</span>
          </Link>
        </li>
      ))}
    </ul>
  );
}
