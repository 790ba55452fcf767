import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon, title, children, action }: EmptyProps) {
  return (
    <div className="flex flex-col items-center px-6 py-10 text-center">
      <span className="bg-sunken text-muted mb-3 grid size-10 place-items-center rounded-xl border">
        <Icon className="size-5" />
      </span>
      <p className="font-medium">{title}</p>
      {children && <p className="text-muted mt-1 max-w-md wrap-anywhere">{children}</p>}
      {action && <div className="mt-4">{action}</div>}
    </div>
  );
}

export function Skeleton() {
  return (
    <div role="status" aria-label="Loading" aria-busy className="space-y-4 p-4 motion-safe:animate-pulse">
      {["w-2/5", "w-4/5", "w-3/5"].map((width) => (
        <div key={width} className={`bg-hover h-4 rounded ${width}`} />
      ))}
    </div>
  );
}
