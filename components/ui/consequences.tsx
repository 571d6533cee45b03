import type { ReactNode } from "react";

/** What an action would stop, for the dialog that asks about it. */
export function Consequences({ lines }: { lines: readonly string[] }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <ul aria-label="What stops" className="flex list-disc flex-col gap-1 pl-5">
      {lines.map((line) => (
        <li key={line}>{line}</li>
      ))}
    </ul>
  );
}
