import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";

interface NamesProps {
  names: readonly string[];
  /** Said in place of an empty list. */
  none?: string;
  tone?: Tone;
}

/** A short list of names or patterns. */
export function Names({ names, none, tone }: NamesProps): ReactNode {
  if (names.length === 0) return none && <span className="text-muted">{none}</span>;
  return (
    <span className="inline-flex flex-wrap gap-1">
      {names.map((name) => (
        <Badge key={name} mono tone={tone} title={name}>
          <span className="max-w-48 truncate">{name}</span>
        </Badge>
      ))}
    </span>
  );
}
