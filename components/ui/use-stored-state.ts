import { useState } from "react";
import { toast } from "sonner";

/** State that survives a reload, in this browser. `undefined` removes it. */
export function useStoredState<Value>(
  storage: Storage,
  key: string,
): [Value | undefined, (value: Value | undefined) => void] {
  const [value, setValue] = useState(() => {
    const stored = storage.getItem(key);
    return stored === null ? undefined : (JSON.parse(stored) as Value);
  });
  function store(next: Value | undefined): void {
    setValue(next);
    try {
      if (next === undefined) storage.removeItem(key);
      else storage.setItem(key, JSON.stringify(next));
    } catch {
      toast.warning("This browser's storage is full: unsaved work will not survive a reload.", {
        id: key,
      });
    }
  }
  return [value, store];
}
