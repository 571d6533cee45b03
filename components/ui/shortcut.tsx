"use client";
import { type ReactNode, useEffect, useEffectEvent } from "react";

/** Calls `action` on Ctrl or ⌘ with `key`, wherever the focus is but in a dialog. */
export function useShortcut(key: string, action: () => void): void {
  const act = useEffectEvent(action);
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      if (!(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
      if (event.key.toLowerCase() !== key.toLowerCase()) return;
      event.preventDefault();
      event.stopPropagation();
      const inDialog = event.target instanceof Element && event.target.closest("[role$=dialog]");
      if (!inDialog && !event.repeat) act();
    }
    // Captured, to come before the editor's own bindings.
    addEventListener("keydown", onKeyDown, true);
    return () => removeEventListener("keydown", onKeyDown, true);
  }, [key]);
}

export function ShortcutHint({ keyName }: { keyName: string }): ReactNode {
  const modifier = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl ";
  return (
    <kbd aria-hidden className="font-sans text-[0.6875rem] font-normal max-lg:hidden">
      {modifier}
      {keyName}
    </kbd>
  );
}
