"use client";
import type { ReactNode } from "react";
import { LoaderWarning } from "@/components/scripts/loaders";
import { useScript } from "@/components/scripts/script-context";
import { humanize, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { kindOf } from "@/lib/scripts/running/entry-points";
import type { VersionDetail } from "@/lib/scripts/schemas";
import {
  describeLibraryChange,
  droppedTests,
  libraryChanges,
  libraryMoves,
} from "@/lib/scripts/version-changes";

function rolesOf({ author_roles }: VersionDetail): string {
  return author_roles.toSorted().join(", ") || "none";
}

/** What makes two versions behave differently even where their sources are the same. */
export function OtherChanges({
  before,
  after,
}: Record<"before" | "after", VersionDetail>): ReactNode {
  const changes = libraryChanges(before.libraries, after.libraries).map(describeLibraryChange);
  if (before.language !== after.language) {
    changes.push(
      `The language changes from ${humanize(before.language)} to ${humanize(after.language)}`,
    );
  }
  if (rolesOf(before) !== rolesOf(after)) {
    changes.push(`The roles that it runs with change from ${rolesOf(before)} to ${rolesOf(after)}`);
  }
  if (changes.length === 0) return null;
  return (
    <Notice title="Besides the source">
      <ul>
        {changes.map((change) => (
          <li key={change}>{change}.</li>
        ))}
      </ul>
    </Notice>
  );
}

/** What restoring a version takes from the current one. */
export function RestoreWarnings({ version }: { version: VersionDetail }): ReactNode {
  const { functions, libraries, kind } = useScript();
  const dropped = droppedTests(functions, version.functions);
  const moves = libraryMoves(libraries, version.libraries).map(describeLibraryChange);
  return (
    <>
      {dropped.length > 0 && (
        <Notice tone="warning">
          It drops {plural(dropped.length, "test")}: {dropped.join(", ")}.
        </Notice>
      )}
      {moves.length > 0 && <Notice tone="warning">{moves.join(". ")}.</Notice>}
      {kind === "library" && kindOf(version.functions) === "script" && (
        <LoaderWarning>This version is not a library, so they cannot take it.</LoaderWarning>
      )}
    </>
  );
}
