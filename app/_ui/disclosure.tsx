import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";

interface DisclosureProps {
  summary: ReactNode;
  startOpen?: boolean;
  /** Called only while it is open, so that a large body costs nothing until then. */
  children: () => ReactNode;
}

export function Disclosure({ summary, startOpen = false, children }: DisclosureProps) {
  const [open, setOpen] = useState(startOpen);
  return (
    <div className="min-w-0">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="text-muted hover:text-ink flex min-h-6 max-w-full items-center gap-1 rounded text-left"
      >
        <ChevronRight className={open ? "size-3.5 rotate-90" : "size-3.5"} />
        <span className="min-w-0 truncate">{summary}</span>
      </button>
      {open && children()}
    </div>
  );
}
