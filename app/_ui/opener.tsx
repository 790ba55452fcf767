import { useState, type ComponentProps, type ReactNode } from "react";
import { Button } from "./button";

type OpenerProps = ComponentProps<typeof Button> & { dialog: (close: () => void) => ReactNode };

/** A button that opens a dialog. */
export function Opener({ dialog, ...button }: OpenerProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button aria-haspopup="dialog" {...button} onClick={() => setOpen(true)} />
      {open && dialog(() => setOpen(false))}
    </>
  );
}
