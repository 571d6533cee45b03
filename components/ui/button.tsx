import { LoaderCircle, type LucideIcon } from "lucide-react";
import { Slot } from "radix-ui";
import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn";

const VARIANTS = {
  primary: "bg-accent text-on-accent shadow-raised hover:bg-accent/90",
  secondary: "border border-line-strong bg-surface shadow-raised hover:bg-subtle",
  ghost: "text-muted hover:bg-ink/6 hover:text-ink",
  danger: "border border-danger/40 bg-surface text-danger shadow-raised hover:bg-danger-soft",
};
const SIZES = { md: "h-8 px-3", sm: "h-7 px-2.5 text-xs" };

export interface ButtonProps extends ComponentProps<"button"> {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
  icon?: LucideIcon;
  loading?: boolean;
  /** Gives the look to the one child, such as a link. */
  asChild?: boolean;
}

export function Button({
  variant = "secondary",
  size = "md",
  icon: Icon,
  loading,
  asChild,
  className,
  children,
  onClick,
  ...props
}: ButtonProps): ReactNode {
  const Element = asChild ? Slot.Root : "button";
  return (
    <Element
      type={asChild ? undefined : "button"}
      // A busy button is not `disabled`, which would drop the keyboard's focus.
      aria-busy={loading}
      onClick={loading ? (event) => event.preventDefault() : onClick}
      className={cn(
        "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium",
        "whitespace-nowrap disabled:pointer-events-none disabled:opacity-50 [&_svg]:size-3.5",
        VARIANTS[variant],
        SIZES[size],
        className,
      )}
      {...props}
    >
      {loading ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      <Slot.Slottable>{children}</Slot.Slottable>
    </Element>
  );
}

export function IconButton({
  label,
  className,
  ...props
}: ButtonProps & { label: string; icon: LucideIcon }): ReactNode {
  return (
    <Button
      variant="ghost"
      size="sm"
      aria-label={label}
      title={label}
      className={cn("aspect-square px-0 [&_svg]:size-4", className)}
      {...props}
    />
  );
}
