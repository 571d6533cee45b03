"use client";
import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { describeError } from "@/components/api/client";
import { withLabelsOnly } from "@/lib/kernel/base/field-labels";
import { listLibraries } from "@/components/scripts/labels";
import type { Finding, Validation } from "@/lib/scripts/schemas";
import { useJump } from "./jump";

interface ProblemsProps {
  findings: readonly Finding[];
  validation: Validation | undefined;
  error: Error | null;
}

/** Under the editor: what is wrong with the source, or else what it reaches. */
export function Problems({ findings, validation, error }: ProblemsProps): ReactNode {
  const jump = useJump();
  if (findings.length === 0) {
    return (
      <p className="flex min-h-8 items-center gap-2 border-t px-4 py-1 text-xs text-muted md:pl-8">
        {error ? (
          `Not checked. ${describeError(error)}`
        ) : validation ? (
          <Reach {...validation} />
        ) : (
          "Checking…"
        )}
      </p>
    );
  }
  return (
    <ul aria-label="Problems" className="max-h-44 shrink-0 overflow-y-auto border-t">
      {findings.map((finding, index) => (
        <li key={index}>
          <button
            className="flex w-full gap-2 px-4 py-1.5 text-left text-xs/5 -outline-offset-2 hover:bg-subtle md:pl-8"
            onClick={() => jump(finding)}
          >
            {finding.severity === "error" ? (
              <CircleAlert
                role="img"
                aria-label="Error"
                className="mt-0.75 size-3.5 shrink-0 text-danger"
              />
            ) : (
              <TriangleAlert
                role="img"
                aria-label="Warning"
                className="mt-0.75 size-3.5 shrink-0 text-warning"
              />
            )}
            <span className="shrink-0 text-muted tabular-nums">Line {finding.line}</span>
            <span className="min-w-0 wrap-anywhere whitespace-pre-wrap">
              {withLabelsOnly(finding.message)}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}

function Reach({ tools, connections, libraries }: Validation): ReactNode {
  return (
    <>
      <CircleCheck className="size-3.5 shrink-0 text-success" />
      <span>
        No problems.{libraries.length > 0 && ` Loads ${listLibraries(libraries)}.`}
        {tools.length > 0 && ` Calls ${tools.join(", ")}`}
        {connections.length > 0 && ` on ${connections.join(", ")}`}
      </span>
    </>
  );
}
