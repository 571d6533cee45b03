"use client";
import { X } from "lucide-react";
import { Dialog as RadixDialog } from "radix-ui";
import { type ReactNode, useRef } from "react";
import { Button, IconButton } from "./button";
import { cn } from "./cn";

export const SCRIM = "fixed inset-0 z-40 bg-scrim";
export const CENTERED = cn(
  "fixed inset-x-3 top-[8dvh] z-40 mx-auto flex max-h-[84dvh] flex-col overflow-clip",
  "rounded-xl border bg-surface shadow-floating outline-none",
);
const WIDTHS = { sm: "max-w-md", md: "max-w-xl", lg: "max-w-3xl", xl: "max-w-7xl" };

interface DialogProps {
  /** Default true, so that a dialog can simply be rendered while it is needed. */
  open?: boolean;
  onClose(): void;
  title: string;
  description?: ReactNode;
  size?: keyof typeof WIDTHS;
  children: ReactNode;
}

function Modal(
  props: DialogProps & { className: string; closeOnOutsideClick: boolean },
): ReactNode {
  const { open = true, onClose, title, description, className, children } = props;
  const opener = useRef<Element>(null);
  return (
    <RadixDialog.Root open={open} onOpenChange={onClose}>
      <RadixDialog.Portal>
        <RadixDialog.Overlay className={SCRIM} />
        <RadixDialog.Content
          className={className}
          {...(!description && { "aria-describedby": undefined })}
          onInteractOutside={(event) => props.closeOnOutsideClick || event.preventDefault()}
          // Radix returns the focus only to a trigger of its own.
          onOpenAutoFocus={() => (opener.current = document.activeElement)}
          onCloseAutoFocus={() => opener.current instanceof HTMLElement && opener.current.focus()}
        >
          <div className="border-b py-3.5 pr-12 pl-5 wrap-anywhere">
            <RadixDialog.Title className="text-base font-semibold">{title}</RadixDialog.Title>
            {description && (
              <RadixDialog.Description className="text-muted">
                {description}
              </RadixDialog.Description>
            )}
          </div>
          <div className="flex min-h-0 flex-1 flex-col gap-4 overflow-y-auto p-5 *:shrink-0">
            {children}
          </div>
          <RadixDialog.Close asChild>
            <IconButton label="Close" icon={X} className="absolute top-3 right-3" />
          </RadixDialog.Close>
        </RadixDialog.Content>
      </RadixDialog.Portal>
    </RadixDialog.Root>
  );
}

/** For a form. A stray click outside it does not throw away what was typed. */
export function Dialog({ size = "md", ...props }: DialogProps): ReactNode {
  return <Modal className={cn(CENTERED, WIDTHS[size])} closeOnOutsideClick={false} {...props} />;
}

/** For the details of a row, at the side of its list. */
export function Sheet({ size = "md", ...props }: DialogProps): ReactNode {
  const className = cn(
    "fixed inset-y-0 right-0 z-40 flex w-full flex-col border-l bg-surface shadow-floating outline-none",
    WIDTHS[size],
  );
  return <Modal className={className} closeOnOutsideClick {...props} />;
}

export function CancelButton({ children = "Cancel" }: { children?: ReactNode }): ReactNode {
  return (
    <RadixDialog.Close asChild>
      <Button>{children}</Button>
    </RadixDialog.Close>
  );
}
