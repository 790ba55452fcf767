import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, MouseEventHandler } from "react";
import { Link } from "./link";

const variants = {
  primary: "border-transparent bg-accent text-on-accent hover:bg-accent/90",
  secondary: "border-edge bg-surface text-ink shadow-xs hover:bg-hover",
  ghost: "border-transparent text-soft hover:bg-hover hover:text-ink",
  danger: "border-bad/40 bg-surface text-bad hover:bg-bad-wash",
};

interface Look {
  variant?: keyof typeof variants;
  small?: boolean;
  icon?: LucideIcon;
}

export const buttonClass = ({ variant = "secondary", small }: Look = {}) =>
  clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md border font-medium whitespace-nowrap disabled:opacity-50 aria-disabled:opacity-50",
    small ? "h-7 px-2 text-xs [&>svg]:size-3.5" : "h-8.5 px-3 text-sm",
    variants[variant],
  );

type OnClick = MouseEventHandler<HTMLButtonElement>;

/** A double click is one click, even where the first has put another button under the pointer. */
const once =
  (onClick: OnClick | undefined, busy = false): OnClick =>
  (event) =>
    busy || event.detail > 1 ? event.preventDefault() : onClick?.(event);

type ButtonProps = ComponentProps<"button"> & Look & { busy?: boolean };

export function Button({ variant, small, icon: Icon, busy, className, children, ...props }: ButtonProps) {
  return (
    <button
      type="button"
      {...props}
      // Not `disabled`, which would take the keyboard's focus away.
      aria-disabled={busy || undefined}
      onClick={once(props.onClick, busy)}
      className={clsx(buttonClass({ variant, small }), className)}
    >
      {busy ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function LinkButton({
  variant,
  small,
  icon: Icon,
  children,
  ...props
}: ComponentProps<typeof Link> & Look) {
  return (
    <Link {...props} className={buttonClass({ variant, small })}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

type IconButtonProps = ComponentProps<"button"> & { icon: LucideIcon; label: string };

export function IconButton({ icon: Icon, label, className, ...props }: IconButtonProps) {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      {...props}
      onClick={once(props.onClick)}
      className={clsx(
        "text-muted hover:bg-hover hover:text-ink inline-grid size-7 shrink-0 place-items-center rounded-md disabled:opacity-50",
        className,
      )}
    >
      <Icon />
    </button>
  );
}
