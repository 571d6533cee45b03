"use client";
import { X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, type Ref, useId, useState } from "react";
import { cn } from "./cn";
import { useFieldControl } from "./field";
import { CONTROL } from "./input";

export interface TagInputProps {
  value: readonly string[];
  onChange(value: string[]): void;
  suggestions?: readonly string[];
  placeholder?: string;
  ref?: Ref<HTMLInputElement>;
}

/** A list of words. Enter, a comma, a space or leaving the field adds what was typed or pasted. */
export function TagInput(props: TagInputProps): ReactNode {
  const { value, onChange, suggestions = [], placeholder, ref } = props;
  const [typed, setTyped] = useState("");
  const listId = useId();

  function add(): void {
    const words = typed.split(/[\s,]+/).filter(Boolean);
    if (words.length > 0) onChange([...new Set([...value, ...words])]);
    setTyped("");
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (typed && ["Enter", ",", " "].includes(event.key)) {
      event.preventDefault();
      add();
    } else if (!typed && event.key === "Backspace") {
      onChange(value.slice(0, -1));
    }
  }

  return (
    <div
      className={cn(
        CONTROL,
        "flex min-h-8 flex-wrap items-center gap-1 px-1 py-0.75 -outline-offset-1 outline-accent",
        "has-aria-invalid:border-danger has-[input:focus]:outline-2",
      )}
    >
      {value.map((tag) => (
        <span key={tag} className="flex items-center rounded-sm bg-subtle pl-1.5 font-mono text-xs">
          <span className="wrap-anywhere">{tag}</span>
          <button
            type="button"
            aria-label={`Remove ${tag}`}
            className="grid size-6 shrink-0 place-items-center text-muted hover:text-ink"
            onClick={() => onChange(value.filter((other) => other !== tag))}
          >
            <X className="size-3" />
          </button>
        </span>
      ))}
      <input
        ref={ref}
        list={listId}
        autoComplete="off"
        autoCapitalize="none"
        className="h-6 w-16 grow px-1.5 font-mono outline-none placeholder:text-muted/80"
        placeholder={value.length === 0 ? placeholder : undefined}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={onKeyDown}
        onBlur={add}
        {...useFieldControl()}
      />
      <datalist id={listId}>
        {suggestions
          .filter((word) => !value.includes(word))
          .map((word) => (
            <option key={word} value={word} />
          ))}
      </datalist>
    </div>
  );
}
