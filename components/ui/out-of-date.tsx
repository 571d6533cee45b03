import type { ReactNode } from "react";
import { describeError } from "@/components/api/client";
import { Notice } from "./notice";

/** For a page that follows something live, where a last answer left up would pass for the present. */
export function OutOfDate({ query }: { query: { data: unknown; error: Error | null } }): ReactNode {
  if (!query.error || query.data === undefined) return null;
  return (
    <Notice tone="warning" title="This may be out of date">
      {describeError(query.error)} The page keeps trying.
    </Notice>
  );
}
