import * as Radix from "@radix-ui/react-dialog";
import clsx from "clsx";
import { X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { IconButton } from "./button";

interface DialogProps {
  title: string;
  description?: ReactNode;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

const openersOf = new WeakMap<Element, HTMLElement[]>();

/** Where the focus may go back to, nearest first: a dialog outlives the menu or the dialog that it was opened from. */
function findOpeners(): HTMLElement[] {
  const active = document.activeElement;
  if (!(active instanceof HTMLElement)) return [];
  const trigger = document.getElementById(
    active.closest("[role=menu]")?.getAttribute("aria-labelledby") ?? "",
  );
  const outer = active.closest("[role=dialog]");
  return [trigger ?? active, ...((outer && openersOf.get(outer)) ?? [])];
}

/** Open for as long as it is rendered, so a form in it starts afresh each time. */
export function Dialog({ title, description, wide, onClose, children }: DialogProps) {
  const [openers] = useState(findOpeners);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="bg-scrim fixed inset-0 z-40 grid grid-cols-1 items-start justify-items-center overflow-y-auto p-3 sm:py-[7vh]">
          <Radix.Content
            {...(!description && { "aria-describedby": undefined })}
            onInteractOutside={(event) => event.preventDefault()}
            ref={(content) => void (content && openersOf.set(content, openers))}
            onCloseAutoFocus={() => openers.find(({ isConnected }) => isConnected)?.focus()}
            className={clsx(
              "bg-surface motion-safe:animate-appear relative flex w-full flex-col gap-4 rounded-xl border p-5 shadow-2xl outline-none",
              wide ? "max-w-3xl" : "max-w-lg",
            )}
          >
            <div className="pr-8 wrap-anywhere">
              <Radix.Title className="text-base font-semibold">{title}</Radix.Title>
              {description && (
                <Radix.Description className="text-muted mt-1">{description}</Radix.Description>
              )}
            </div>
            {children}
            <Radix.Close asChild>
              <IconButton icon={X} label="Close" className="absolute top-4 right-4" />
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

export function DialogActions({ children }: { children: ReactNode }) {
  return <div className="flex flex-wrap justify-end gap-2 pt-1">{children}</div>;
}
