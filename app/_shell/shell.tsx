"use client";

import clsx from "clsx";
import {
  Bot,
  Building2,
  ChartColumn,
  ListChecks,
  Settings,
  ShieldCheck,
  type LucideIcon,
} from "lucide-react";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { AlertBell } from "../_alerts/bell";
import { usePages } from "../_data/api";
import { useSession } from "../_data/session";
import { useFeed } from "../_data/use-feed";
import { Callout } from "../_ui/callout";
import { Link } from "../_ui/link";
import { Logo } from "../_ui/logo";
import { AccountMenu, WorkspaceMenu } from "./menus";

/** A sidebar on a wide screen. On a narrow one, a header and a bar of tabs at the foot. */
export function Shell({ children }: { children: ReactNode }) {
  const { instance } = useSession();
  const connected = useFeed();
  return (
    <>
      <a
        href="#content"
        className="bg-surface fixed -top-20 left-2 z-50 rounded-md border px-3 py-2 focus:top-2"
      >
        Skip to content
      </a>
      <header className="bg-surface flex gap-3 px-4 py-2 max-lg:items-center max-lg:border-b lg:fixed lg:inset-y-0 lg:w-56 lg:flex-col lg:border-r lg:p-3">
        <Link href="/agents" className="flex shrink-0 items-center justify-between rounded-md lg:p-1.5">
          <Logo />
        </Link>
        <WorkspaceMenu />
        <Navigation />
        <AlertBell />
        {connected && (
          <p className="text-muted flex items-center gap-2 px-1.5 text-xs max-lg:hidden">
            <span className="bg-good mx-2 size-2 rounded-full" />
            Live
          </p>
        )}
        <AccountMenu />
      </header>
      <main id="content" className="lg:pl-56">
        <div className="mx-auto flex max-w-7xl flex-col gap-5 px-4 pt-5 pb-24 sm:px-8 sm:pt-7 lg:pb-12">
          {instance.devUserHeader && (
            <Callout tone="warn" title="X-Dev-User stands in for a key">
              Any program on this machine can call your agents without a credential. Unset
              BERTH_DEV_USER_HEADER to switch this off.
            </Callout>
          )}
          {children}
        </div>
      </main>
      <div
        role="status"
        className="pointer-events-none fixed inset-x-0 bottom-20 z-30 text-center lg:bottom-5"
      >
        {!connected && (
          <span className="border-warn/30 bg-warn-wash text-warn rounded-full border px-3 py-1.5 font-medium shadow-md">
            Connection lost. Reconnecting…
          </span>
        )}
      </div>
    </>
  );
}

function Navigation() {
  const approvals = usePages("listApprovals", {});
  const waiting = approvals.data?.length
    ? `${approvals.data.length}${approvals.hasNextPage ? "+" : ""}`
    : undefined;
  return (
    <nav
      aria-label="Main"
      className="bg-surface flex max-lg:fixed max-lg:inset-x-0 max-lg:bottom-0 max-lg:z-30 max-lg:h-14 max-lg:border-t lg:flex-1 lg:flex-col lg:gap-0.5"
    >
      <NavLink href="/agents" icon={Bot} name="Agents" />
      <NavLink href="/tasks" icon={ListChecks} name="Tasks" />
      <NavLink href="/approvals" icon={ShieldCheck} name="Approvals" count={waiting} />
      <NavLink href="/customers" icon={Building2} name="Customers" />
      <NavLink href="/usage" icon={ChartColumn} name="Usage" />
      <NavLink href="/settings" icon={Settings} name="Settings" />
    </nav>
  );
}

function NavLink({
  href,
  icon: Icon,
  name,
  count,
}: {
  href: string;
  icon: LucideIcon;
  name: string;
  count?: string;
}) {
  const current = usePathname().startsWith(href);
  return (
    <Link
      href={href}
      aria-current={current ? "page" : undefined}
      className={clsx(
        "relative flex items-center rounded-md font-medium -outline-offset-2 max-lg:flex-auto max-lg:flex-col max-lg:justify-center max-lg:gap-1 max-lg:text-xs lg:h-8.5 lg:gap-2.5 lg:px-2.5",
        current ? "text-accent lg:bg-accent-wash" : "text-soft hover:bg-hover hover:text-ink",
      )}
    >
      <Icon />
      {name}
      {count && (
        <span className="bg-warn-wash text-warn ml-auto rounded-full px-1.5 text-xs max-lg:absolute max-lg:top-1 max-lg:left-[60%]">
          {count}
        </span>
      )}
    </Link>
  );
}
