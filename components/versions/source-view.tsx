"use client";
import type { ReactNode } from "react";
import { cn } from "@/components/ui/cn";
import { CodeBlock } from "@/components/ui/code";

/** The address of one version's whole source, opened at `line` if one is given. */
export function versionPath(scriptId: string, version: number, line?: number): string {
  const path = `/automations/${scriptId}/versions?version=${version}&against=0`;
  return line ? `${path}&line=${line}` : path;
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "center", inline: "start" });
}

/** A source with its lines numbered, and the line `marked` brought into view. */
export function SourceView({ source, marked }: { source: string; marked: number }): ReactNode {
  return (
    <CodeBlock wrap label="source" text={source} className="max-h-none pl-0">
      {source
        .replace(/\r?\n$/, "")
        .split(/\r\n?|\n/)
        .map((text, index) => {
          const isMarked = index + 1 === marked;
          const Line = isMarked ? "mark" : "span";
          return (
            <Line
              key={index}
              ref={isMarked ? reveal : undefined}
              data-number={index + 1}
              className={cn(
                "flex text-ink before:w-12 before:shrink-0 before:pr-3 before:text-right before:text-muted before:content-[attr(data-number)]",
                isMarked && "bg-danger-soft",
              )}
            >
              {`${text}\n`}
            </Line>
          );
        })}
    </CodeBlock>
  );
}
