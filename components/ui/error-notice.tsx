import type { ReactNode } from "react";
import { describeError } from "@/components/api/client";
import { describeChange, StaleEdit } from "@/components/api/stale-edit";
import { Notice } from "./notice";

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

/** Why an action failed. `labels` has a form's own words for its fields. */
export function ErrorNotice(props: { error: unknown; labels?: Map<string, string> }): ReactNode {
  const { error, labels } = props;
  if (!(error instanceof StaleEdit))
    return <Notice tone="danger">{describeError(error, labels)}</Notice>;
  return (
    <div ref={reveal} className="scroll-mb-20">
      <Notice tone="danger" title={error.title}>
        {error.changes.length > 0 && (
          <ul aria-label="What changed" className="my-1.5 list-disc pl-4 whitespace-pre-wrap">
            {error.changes.map((change) => (
              <li key={change.field}>
                {describeChange(change, labels?.get(change.field))}
                {change.clashes && (
                  <p className="font-medium">
                    You changed this too. Saving replaces theirs with yours.
                  </p>
                )}
              </li>
            ))}
          </ul>
        )}
        {error.advice}
      </Notice>
    </div>
  );
}
