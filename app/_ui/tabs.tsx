"use client";

import * as Radix from "@radix-ui/react-tabs";
import clsx from "clsx";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Link } from "./link";

const row = "flex flex-wrap gap-x-3 sm:gap-x-5 shadow-[inset_0_-1px_var(--color-line)]";
const tab =
  "border-b-2 border-transparent py-2 font-medium whitespace-nowrap text-muted outline-offset-2 hover:text-ink";

/** Tabs that are pages of their own. */
export function LinkTabs({ label, links }: { label: string; links: Record<string, string> }) {
  const pathname = usePathname();
  return (
    <nav aria-label={label} className={row}>
      {Object.entries(links).map(([name, href]) => (
        <Link
          key={href}
          href={href}
          aria-current={href === pathname ? "page" : undefined}
          className={clsx(tab, "aria-[current]:border-accent aria-[current]:text-ink")}
        >
          {name}
        </Link>
      ))}
    </nav>
  );
}

/** Only the open panel is rendered. */
export function Tabs({ label, panels }: { label: string; panels: Record<string, ReactNode> }) {
  const names = Object.keys(panels);
  return (
    <Radix.Root defaultValue="0" className="min-w-0">
      <Radix.List aria-label={label} className={row}>
        {names.map((name, index) => (
          <Radix.Trigger
            key={name}
            value={String(index)}
            className={clsx(tab, "aria-selected:border-accent aria-selected:text-ink")}
          >
            {name}
          </Radix.Trigger>
        ))}
      </Radix.List>
      {names.map((name, index) => (
        <Radix.Content key={name} value={String(index)} tabIndex={-1} className="pt-3 outline-none">
          {panels[name]}
        </Radix.Content>
      ))}
    </Radix.Root>
  );
}
