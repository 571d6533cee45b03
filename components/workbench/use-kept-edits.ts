/**
 * Keeps a script's unsaved edits in the browser, apart for each tab.
 *
 * A tab's own edits are in its session storage, which outlives a reload. A copy is in local
 * storage, which outlives the tab. Each edit puts that copy under a new key and removes the one
 * before, so no tab ever writes over another's text. A new tab carries on from the latest copy,
 * since it cannot tell whether the tab that made it is still open. If it is, that tab sees its
 * copy go and puts it back.
 */
import { useEffect, useEffectEvent, useState } from "react";
import { readStored, writeStored } from "@/components/ui/use-stored-state";
import type { ScriptLanguage } from "@/lib/scripts/schemas";

export interface Text {
  source: string;
  language: ScriptLanguage;
  /** The version that the edits started from. */
  baseVersion: number;
}

export interface Copy {
  key: string;
  text: Text;
}

interface KeptEdits {
  edits: Text | undefined;
  setEdits(text: Text | undefined): void;
  /** What other tabs hold, or held when they were closed. Switching to the first in turn visits all. */
  others: Copy[];
  /** Carries on from one of `others`. This tab's edits become one of them. */
  switchTo(copy: Copy): void;
}

export function isSameText(one: Text, other: Text): boolean {
  return one.source === other.source && one.language === other.language;
}

function copiesUnder(prefix: string): Copy[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  return keys
    .sort()
    .reverse()
    .flatMap((key) => {
      const text = readStored<Text>(localStorage, key);
      return text ? [{ key, text }] : [];
    });
}

/** `onTaken` is called when another tab has saved, discarded or changed this tab's text. */
export function useKeptEdits(prefix: string, saved: Text, onTaken: () => void): KeptEdits {
  const [copies, setCopies] = useState(() => copiesUnder(prefix));
  const [own, setOwn] = useState(() => {
    // Null is a tab that has been here and has no edits, which must not pick up another's.
    const remembered = readStored<Copy | null>(sessionStorage, prefix);
    return remembered === undefined ? (copies[0] ?? null) : remembered;
  });

  function hold(copy: Copy | null): void {
    setOwn(copy);
    writeStored(sessionStorage, prefix, copy);
    if (copy) writeStored(localStorage, copy.key, copy.text);
    setCopies(copiesUnder(prefix));
  }

  function setEdits(text: Text | undefined): void {
    if (own) localStorage.removeItem(own.key);
    const key = `${prefix}:${Date.now()}:${Math.random()}`;
    hold(text && !isSameText(text, saved) ? { key, text } : null);
  }

  // Edits that the current version has caught up with must not come back when another follows.
  const dropSaved = useEffectEvent(() => {
    for (const { key, text } of copiesUnder(prefix)) {
      if (isSameText(text, saved)) localStorage.removeItem(key);
    }
    hold(own && !isSameText(own.text, saved) ? own : null);
  });
  useEffect(() => dropSaved(), [saved.baseVersion]);

  const follow = useEffectEvent(({ key, newValue }: StorageEvent) => {
    if (!key?.startsWith(prefix)) return;
    if (key !== own?.key || newValue !== null) return setCopies(copiesUnder(prefix));
    hold(own);
    onTaken();
  });
  useEffect(() => {
    const listener = (event: StorageEvent): void => follow(event);
    addEventListener("storage", listener);
    return () => removeEventListener("storage", listener);
  }, []);

  const shown = own?.text ?? saved;
  const others = copies.filter(({ text }) => !isSameText(text, shown) && !isSameText(text, saved));
  const isOlder = ({ key }: Copy): boolean => key < (own?.key ?? "");
  return {
    edits: isSameText(shown, saved) ? undefined : shown,
    setEdits,
    others: [...others.filter(isOlder), ...others.filter((copy) => !isOlder(copy))],
    switchTo: hold,
  };
}
