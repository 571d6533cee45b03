import type { ReactNode } from "react";
import { Select } from "@/components/ui/input";

interface RoutePickerProps {
  routes: readonly string[];
  /** Empty for all of them. */
  value: string;
  onChange(route: string): void;
}

/** Shows nothing for a script whose endpoint has no routes. */
export function RoutePicker({ routes, value, onChange }: RoutePickerProps): ReactNode {
  if (routes.length === 0 && !value) return null;
  const names = [...new Set(["", ...routes.toSorted(), value])];
  return (
    <Select
      aria-label="Route"
      className="max-w-64"
      options={names.map((name) => ({ value: name, label: name || "All routes" }))}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
