"use client";
import { Play } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { Button, type ButtonProps } from "@/components/ui/button";
import { SubmitButton } from "@/components/ui/form";
import { SwitchField } from "@/components/ui/form-fields";
import { ShortcutHint, useShortcut } from "@/components/ui/shortcut";

/** The open panel's main action, which Ctrl or ⌘ with Enter also takes. */
export function RunButton({
  submits,
  children,
  ...props
}: ButtonProps & { submits?: boolean }): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  useShortcut("Enter", () => button.current?.click());
  const Element = submits ? SubmitButton : Button;
  return (
    <Element ref={button} variant="secondary" icon={Play} {...props}>
      {children} <ShortcutHint keyName="↵" />
    </Element>
  );
}

export function AllowWritesField(): ReactNode {
  return (
    <SwitchField
      name="allow_writes"
      label="Allow writes"
      hint="When off, a draft stops at its first write."
    />
  );
}
