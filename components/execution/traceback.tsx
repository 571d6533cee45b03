"use client";
import type { ReactNode } from "react";
import { useScript } from "@/components/scripts/script-context";
import { CodeBlock } from "@/components/ui/code";
import { withLabelsOnly } from "@/lib/kernel/base/field-labels";
import type { TraceFrame } from "@/lib/scripts/schemas";

interface TracebackProps {
  text: string;
  frames: readonly TraceFrame[];
  onJump(frame: TraceFrame): void;
}

function mentions(text: string, { file, line }: TraceFrame): boolean {
  return [`${file}:${line}:`, `"${file}", line ${line},`].some((place) => text.includes(place));
}

/** A traceback in which each of this script's lines leads to its place in the source. */
export function Traceback({ text, frames, onJump }: TracebackProps): ReactNode {
  const { name, former_names } = useScript();
  const own = frames.filter(({ file }) => file === name || former_names.includes(file));
  return (
    <CodeBlock wrap label="traceback" text={text}>
      {text
        .trimEnd()
        .split("\n")
        .map((line, index) => {
          const frame = own.find((frame) => mentions(line, frame));
          return frame ? (
            <button
              key={index}
              className="link block min-h-6 pl-[2ch] text-left whitespace-normal"
              onClick={() => onJump(frame)}
            >
              {line}
            </button>
          ) : (
            <span key={index} className="block min-h-5">
              {withLabelsOnly(line)}
            </span>
          );
        })}
    </CodeBlock>
  );
}
