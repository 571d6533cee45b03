"use client";
import { ChevronDown, Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { cn } from "./cn";
import { useFieldControl } from "./field";

export const CONTROL = cn(
  "w-full min-w-0 rounded-md border border-line-strong bg-surface px-2.5 shadow-raised",
  "placeholder:text-muted/80 focus-visible:-outline-offset-1 aria-invalid:border-danger",
  "disabled:bg-subtle disabled:text-muted",
);

/** For names, paths and code. */
interface Monospaced {
  mono?: boolean;
}

export type InputProps = ComponentProps<"input"> & Monospaced;

export function Input({ mono, className, ...props }: InputProps): ReactNode {
  return (
    <input
      autoComplete="off"
      autoCapitalize="none"
      spellCheck={false}
      className={cn(CONTROL, "h-8", mono && "font-mono", className)}
      {...useFieldControl()}
      {...props}
    />
  );
}

export type TextareaProps = ComponentProps<"textarea"> & Monospaced;

export function Textarea({ mono, className, ...props }: TextareaProps): ReactNode {
  return (
    <textarea
      rows={3}
      spellCheck={!mono}
      className={cn(CONTROL, "py-1.5", mono && "font-mono text-xs/5", className)}
      {...useFieldControl()}
      {...props}
    />
  );
}

export type Option = string | { value: string; label: string };

export function toOption(option: Option): { value: string; label: string } {
  return typeof option === "string" ? { value: option, label: option } : option;
}

type SelectProps = ComponentProps<"select"> & { options: readonly Option[] };

/** The browser's own menu, which is the best one on a phone and for a screen reader. */
export function Select({ options, className, ...props }: SelectProps): ReactNode {
  return (
    <div className={cn("relative", className)}>
      <select className={cn(CONTROL, "h-8 appearance-none pr-7")} {...useFieldControl()} {...props}>
        {options.map(toOption).map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown className="pointer-events-none absolute top-2.25 right-2 size-3.5 text-muted" />
    </div>
  );
}

interface SearchInputProps {
  label: string;
  value: string;
  /** Called when typing pauses. */
  onChange(value: string): void;
  className?: string;
}

export function SearchInput({ label, value, onChange, className }: SearchInputProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  const commit = useEffectEvent(onChange);
  if (typed === value) setTyped(undefined);
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => commit(typed), 200);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <div className={cn("relative", className)}>
      <Search className="pointer-events-none absolute top-2.25 left-2.5 size-3.5 text-muted" />
      <Input
        type="search"
        aria-label={label}
        placeholder={label}
        className="pl-8"
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
      />
    </div>
  );
}
