"use client";
import { Switch as RadixSwitch } from "radix-ui";
import { type ComponentProps, type ReactNode, useId } from "react";
import { cn } from "./cn";
import { useFieldControl } from "./field";
import { type Option, toOption } from "./input";

export function Switch(props: ComponentProps<typeof RadixSwitch.Root>): ReactNode {
  return (
    <RadixSwitch.Root
      className="h-4.5 w-8 shrink-0 rounded-full bg-line-strong p-0.5 disabled:opacity-50 data-[state=checked]:bg-accent"
      {...useFieldControl()}
      {...props}
    >
      <RadixSwitch.Thumb className="block size-3.5 rounded-full bg-surface shadow-raised transition-transform data-[state=checked]:translate-x-3.5" />
    </RadixSwitch.Root>
  );
}

export function Checkbox(props: ComponentProps<"input">): ReactNode {
  return (
    <input
      type="checkbox"
      className="size-3.5 shrink-0 accent-accent"
      {...useFieldControl()}
      {...props}
    />
  );
}

interface CheckboxGroupProps {
  options: readonly Option[];
  value: readonly string[];
  onChange(value: string[]): void;
}

export function CheckboxGroup({ options, value, onChange }: CheckboxGroupProps): ReactNode {
  const toggle = (name: string, on: boolean): void =>
    onChange(on ? [...value, name] : value.filter((other) => other !== name));
  return (
    <div className="flex flex-wrap gap-1.5">
      {options.map(toOption).map((option) => (
        <label
          key={option.value}
          className="flex h-8 items-center gap-2 rounded-md border border-line-strong bg-surface px-2.5 has-checked:border-accent/60 has-checked:bg-accent-soft"
        >
          <Checkbox
            checked={value.includes(option.value)}
            onChange={(event) => toggle(option.value, event.target.checked)}
          />
          {option.label}
        </label>
      ))}
    </div>
  );
}

export interface Choice<Value extends string = string> {
  value: Value;
  label: string;
  description?: ReactNode;
}

interface ChoiceProps<Value extends string> {
  options: readonly Choice<Value>[];
  value: Value;
  onChange(value: Value): void;
  className?: string;
}

/** One of a few options that each need a sentence. */
export function RadioCards<Value extends string>(props: ChoiceProps<Value>): ReactNode {
  const name = useId();
  return (
    <div
      className={cn(
        "grid gap-2 sm:grid-cols-[repeat(auto-fit,minmax(11rem,1fr))]",
        props.className,
      )}
    >
      {props.options.map(({ value, label, description }) => (
        <label
          key={value}
          className="flex items-start gap-2.5 rounded-md border border-line-strong bg-surface p-2.5 has-checked:border-accent/60 has-checked:bg-accent-soft"
        >
          <input
            type="radio"
            name={name}
            className="mt-0.75 size-3.5 shrink-0 accent-accent"
            checked={value === props.value}
            onChange={() => props.onChange(value)}
          />
          <span>
            <span className="block font-medium">{label}</span>
            <span className="block text-xs text-muted">{description}</span>
          </span>
        </label>
      ))}
    </div>
  );
}

/** One of a few short options, such as a time range. */
export function Segmented<Value extends string>(
  props: ChoiceProps<Value> & { label: string },
): ReactNode {
  const name = useId();
  return (
    <div
      role="radiogroup"
      aria-label={props.label}
      className={cn("inline-flex h-8 shrink-0 rounded-md bg-ink/6 p-0.5", props.className)}
    >
      {props.options.map(({ value, label }) => (
        <label
          key={value}
          className="relative flex flex-1 items-center justify-center rounded-sm px-2.5 text-xs font-medium whitespace-nowrap text-muted has-checked:bg-surface has-checked:text-ink has-checked:shadow-raised"
        >
          <input
            type="radio"
            name={name}
            className="absolute inset-0 size-full cursor-pointer appearance-none rounded-sm"
            checked={value === props.value}
            onChange={() => props.onChange(value)}
          />
          {label}
        </label>
      ))}
    </div>
  );
}
