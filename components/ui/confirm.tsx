"use client";
import { useMutation } from "@tanstack/react-query";
import { AlertDialog, Slot } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Button } from "./button";
import { cn } from "./cn";
import { CENTERED, SCRIM } from "./dialog";
import { ErrorNotice } from "./error-notice";
import { useOneAtATime } from "./once";

interface ConfirmProps {
  title: string;
  /** What will happen, and whether it can be undone. */
  description: ReactNode;
  /** Controls for a choice that goes with the answer. */
  choices?: ReactNode;
  confirmLabel: string;
  variant?: "danger" | "primary";
  /** The dialog closes when this succeeds, and shows the reason when it fails. */
  onConfirm(): unknown;
}

/** Asks before acting. Render it while the question is open. */
export function ConfirmDialog(props: ConfirmProps & { onClose(): void }): ReactNode {
  const { title, description, confirmLabel, variant = "danger", onConfirm, onClose } = props;
  const once = useOneAtATime<unknown>();
  const action = useMutation({
    mutationFn: () => once(async () => await onConfirm()),
    onSuccess: onClose,
  });
  const [opener] = useState(() => document.activeElement);
  return (
    <AlertDialog.Root open onOpenChange={onClose}>
      <AlertDialog.Portal>
        <AlertDialog.Overlay className={SCRIM} />
        <AlertDialog.Content
          className={cn(
            CENTERED,
            "top-[20dvh] max-h-[72dvh] max-w-md gap-2 overflow-y-auto p-5 wrap-anywhere",
          )}
          onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
        >
          <AlertDialog.Title className="text-base font-semibold">{title}</AlertDialog.Title>
          <AlertDialog.Description className="text-muted">{description}</AlertDialog.Description>
          {props.choices}
          {action.error && <ErrorNotice error={action.error} />}
          <div className="mt-3 flex justify-end gap-2">
            <AlertDialog.Cancel asChild>
              <Button>Cancel</Button>
            </AlertDialog.Cancel>
            <Button variant={variant} loading={action.isPending} onClick={() => action.mutate()}>
              {confirmLabel}
            </Button>
          </div>
        </AlertDialog.Content>
      </AlertDialog.Portal>
    </AlertDialog.Root>
  );
}

/** Makes the button inside it ask first. */
export function Confirm({ children, ...props }: ConfirmProps & { children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Slot.Root onClick={() => setOpen(true)}>{children}</Slot.Root>
      {open && <ConfirmDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

interface Confirmation {
  /** Resolves with whether the person went ahead. */
  confirm(question: Omit<ConfirmProps, "onConfirm">): Promise<boolean>;
  /** Render it outside the form. */
  dialog: ReactNode;
}

/** For a form that asks first only when its values would stop something. */
export function useConfirmation(): Confirmation {
  const [dialog, setDialog] = useState<ReactNode>();
  const confirm: Confirmation["confirm"] = (question) =>
    new Promise<boolean>((answer) =>
      setDialog(
        <ConfirmDialog
          {...question}
          onConfirm={() => answer(true)}
          onClose={() => answer(false)}
        />,
      ),
    ).finally(() => setDialog(undefined));
  return { confirm, dialog };
}
