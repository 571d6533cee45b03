import type { ReactNode } from "react";
import { Segmented } from "@/components/ui/toggles";
import type { Range } from "@/lib/scripts/activity/schemas";

export const RANGE_HOURS: Record<Range, number> = { "1h": 1, "24h": 24, "7d": 168, "30d": 720 };

interface RangePickerProps {
  value: Range;
  onChange(range: Range): void;
  ranges?: Range[];
}

export function toRange(text: string): Range {
  return Object.hasOwn(RANGE_HOURS, text) ? (text as Range) : "24h";
}

export function RangePicker({
  value,
  onChange,
  ranges = ["1h", "24h", "7d", "30d"],
}: RangePickerProps): ReactNode {
  const options = ranges.map((range) => ({ value: range, label: range }));
  return <Segmented label="Period" options={options} value={value} onChange={onChange} />;
}
