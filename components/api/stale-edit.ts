import { diffLines } from "diff";
import { humanize } from "@/components/ui/format";
import { ApiError } from "@/lib/kernel/api/client";
import type { Change } from "./changes";
import { formatValue } from "./exact-json";

function inWords(value: unknown): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  const text = Array.isArray(value) ? value.map(formatValue).join(", ") : formatValue(value ?? "");
  return text || "none";
}

/** One change, under its field's `label`. Of a longer text, only the lines that differ. */
export function describeChange({ field, before, after }: Change, label?: string): string {
  const name = label ?? humanize(field.replace(/\.|(?=[A-Z])/g, "_").toLowerCase());
  if (typeof before !== "string" || typeof after !== "string" || !(before + after).includes("\n")) {
    return `${name}: ${inWords(before)} → ${inWords(after)}`;
  }
  const lines = diffLines(before, after, { oneChangePerToken: true })
    .filter(({ added, removed }) => added || removed)
    .map(({ added, value }) => `${added ? "+" : "−"} ${value.trim()}`);
  return [`${name}:`, ...lines].join("\n");
}

/** A write that was not made, since someone else has changed what it was made from. */
export class StaleEdit extends ApiError {
  constructor(
    readonly title: string,
    readonly changes: Change[],
    /** What the person can do now. */
    readonly advice: string,
  ) {
    const message = [title, ...changes.map((it) => `${describeChange(it)}.`), advice].join(" ");
    super(412, { error: { code: "precondition_failed", message } });
  }
}
