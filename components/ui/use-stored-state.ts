import { useState } from "react";
import { toast } from "sonner";

export function readStored<Value>(storage: Storage, key: string): Value | undefined {
  const stored = storage.getItem(key);
  return stored === null ? undefined : (JSON.parse(stored) as Value);
}

export function writeStored(storage: Storage, key: string, value: unknown): void {
  try {
    storage.setItem(key, JSON.stringify(value));
  } catch {
    toast.warning("This browser's storage is full: unsaved work will not survive a reload.", {
      id: "storage",
    });
  }
}

/** State that survives a reload, in this browser. */
export function useStoredState<Value>(
  storage: Storage,
  key: string,
): [Value | undefined, (value: Value) => void] {
  const [value, setValue] = useState(() => readStored<Value>(storage, key));
  function store(next: Value): void {
    setValue(next);
    writeStored(storage, key, next);
  }
  return [value, store];
}
