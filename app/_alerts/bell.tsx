import { Bell } from "lucide-react";
import { usePathname } from "next/navigation";
import { useRead } from "../_data/api";
import { Link } from "../_ui/link";

const mostCounted = 9;

/** The way to the alerts, with the number that are open. On a narrow screen it is an icon in the header. */
export function AlertBell() {
  const current = usePathname() === "/alerts";
  const query = { state: "open", limit: mostCounted };
  const open = useRead("listRaisedAlerts", { query }, { refetchInterval: current ? 3000 : 10_000 }).data;
  return (
    <Link
      href="/alerts"
      aria-current={current ? "page" : undefined}
      className="text-soft hover:bg-hover hover:text-ink aria-[current]:text-accent lg:aria-[current]:bg-accent-wash relative flex h-8.5 shrink-0 items-center gap-2.5 rounded-md px-2 font-medium max-lg:ml-auto lg:px-2.5"
    >
      <Bell />
      <span className="max-lg:sr-only">Alerts</span>
      {!!open?.items.length && (
        <span className="bg-warn-wash text-warn ml-auto rounded-full px-1.5 text-xs max-lg:absolute max-lg:-top-0.5 max-lg:left-4">
          {open.items.length}
          {open.nextCursor && "+"}
        </span>
      )}
    </Link>
  );
}
