"use client";
import { ListFilter, X } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useId, useState } from "react";
import { Button } from "@/components/ui/button";
import { cn } from "@/components/ui/cn";
import { Field } from "@/components/ui/field";
import { Input, Select } from "@/components/ui/input";
import type { AuditSource } from "@/lib/access/audit/audit-event";
import { MINUTE_MS } from "@/lib/kernel/base/time";
import { actionOf } from "./describe-entry";
import type { Entry } from "./outcome";

export const NO_FILTERS = {
  source: "",
  event_kind: "",
  tool_name: "",
  principal: "",
  caller: "",
  key_id: "",
  session_id: "",
  success: "",
  from: "",
  to: "",
};

export type Filters = typeof NO_FILTERS;

const TYPING_PAUSE_MS = 250;

const SOURCES: { value: AuditSource | ""; label: string }[] = [
  { value: "", label: "Any" },
  { value: "endpoint", label: "Endpoints" },
  { value: "script", label: "Scripts' calls" },
  { value: "mcp", label: "MCP clients" },
  { value: "api", label: "Portal and REST API" },
  { value: "auth", label: "Sign-ins" },
  { value: "cli", label: "Commands" },
];

const OUTCOMES = [
  { value: "", label: "Any" },
  { value: "true", label: "Succeeded" },
  { value: "false", label: "Failed" },
];

const TEXT_FILTERS = [
  ["caller", "Caller"],
  ["key_id", "Key ID"],
  ["tool_name", "Action"],
  ["principal", "Principal"],
  ["event_kind", "Kind"],
  ["session_id", "Request ID"],
] as const;

export function givenFilters(filters: Filters): Partial<Filters> {
  return Object.fromEntries(Object.entries(filters).filter(([, value]) => value.trim() !== ""));
}

interface FilterProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

/** Keeps what is being typed until the address has caught up with it. */
function useTyped({ value, onChange }: FilterProps): [string, (typed: string) => void] {
  const [typed, setTyped] = useState<string>();
  const commit = useEffectEvent(onChange);
  if (typed === value) setTyped(undefined);
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => commit(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return [typed ?? value, setTyped];
}

function TextFilter(props: FilterProps & { suggestions: string[] }): ReactNode {
  const [text, setText] = useTyped(props);
  const listId = useId();
  return (
    <Field label={props.label}>
      <Input list={listId} value={text} onChange={({ target }) => setText(target.value)} />
      <datalist id={listId}>
        {[...new Set(props.suggestions)].map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
    </Field>
  );
}

/** The address holds an instant, so a link means the same in every zone. The field shows it locally. */
function toLocalField(instant: string): string {
  const date = new Date(instant);
  return (
    new Date(date.getTime() - date.getTimezoneOffset() * MINUTE_MS).toJSON()?.slice(0, 16) ?? ""
  );
}

/** The field names a minute, and `intoMinuteMs` says which moment of it is meant. */
export function TimeFilter(props: FilterProps & { intoMinuteMs?: number }): ReactNode {
  const { label, value, onChange, intoMinuteMs = 0 } = props;
  const [text, setText] = useTyped({
    label,
    value: toLocalField(value),
    onChange: (local) => onChange(new Date(Date.parse(local) + intoMinuteMs).toJSON() ?? ""),
  });
  return (
    <Field label={label}>
      <Input
        type="datetime-local"
        max="9999-12-31T00:00"
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </Field>
  );
}

function ChoiceFilter(props: FilterProps & { options: typeof OUTCOMES }): ReactNode {
  const { label, value, options, onChange } = props;
  return (
    <Field label={label}>
      <Select options={options} value={value} onChange={({ target }) => onChange(target.value)} />
    </Field>
  );
}

interface AuditFiltersProps {
  filters: Filters;
  /** The rows on the page, whose values are suggested. */
  seen: Entry[];
  onChange(changes: Partial<Filters>): void;
}

export function AuditFilters({ filters, seen, onChange }: AuditFiltersProps): ReactNode {
  const [unfolded, setUnfolded] = useState(false);
  const count = Object.keys(givenFilters(filters)).length;
  const bind = (name: keyof Filters): Omit<FilterProps, "label"> => ({
    value: filters[name],
    onChange: (value) => onChange({ [name]: value }),
  });
  return (
    <div role="search" aria-label="Filters" className="flex flex-wrap gap-x-2 gap-y-3">
      <Button
        icon={ListFilter}
        className="sm:hidden"
        aria-expanded={unfolded}
        onClick={() => setUnfolded(!unfolded)}
      >
        Filters{count > 0 && ` (${count})`}
      </Button>
      <div
        className={cn(
          "grid w-full gap-3 sm:grid-cols-2 lg:grid-cols-4 xl:grid-cols-5",
          !unfolded && "max-sm:hidden",
        )}
      >
        {TEXT_FILTERS.map(([name, label]) => (
          <TextFilter
            key={name}
            label={label}
            suggestions={seen.flatMap((entry) =>
              name === "tool_name" ? actionOf(entry) : (entry[name] ?? []),
            )}
            {...bind(name)}
          />
        ))}
        <ChoiceFilter label="Source" options={SOURCES} {...bind("source")} />
        <ChoiceFilter label="Outcome" options={OUTCOMES} {...bind("success")} />
        <TimeFilter label="From" {...bind("from")} />
        <TimeFilter label="To" intoMinuteMs={MINUTE_MS - 1} {...bind("to")} />
      </div>
      {count > 0 && (
        <Button variant="ghost" icon={X} onClick={() => onChange(NO_FILTERS)}>
          Clear filters
        </Button>
      )}
    </div>
  );
}
