"use client";
import type { ReactNode } from "react";
import { describeAuthority } from "@/components/scripts/authority";
import { useScript } from "@/components/scripts/script-context";
import { Button } from "@/components/ui/button";
import { Confirm } from "@/components/ui/confirm";
import { Notice } from "@/components/ui/notice";
import { useDraft } from "./draft";
import type { Saving } from "./use-save";

const STRIP = "rounded-none border-b md:px-8";

/** What someone should know before they save or draft. */
export function EditorNotices({
  save,
  onCompare,
}: Pick<Saving, "save"> & { onCompare(): void }): ReactNode {
  const { version, written_by_another, runs_as, saves_as, libraries } = useScript();
  const { baseVersion } = useDraft();
  const newer = libraries
    .filter((library) => library.latest_version > library.version)
    .map(
      ({ name, latest_version, latest_author_email }) =>
        `${name} version ${latest_version}, by ${latest_author_email}`,
    )
    .join("; ");
  const update = (
    <Confirm
      title="Save with the newer libraries?"
      description={`This takes ${newer}. That code will run with the roles of ${describeAuthority(saves_as)}.`}
      confirmLabel="Update and save"
      variant="primary"
      onConfirm={() => void save({ update_libraries: true })}
    >
      <Button size="sm">Update libraries</Button>
    </Confirm>
  );
  return (
    <>
      {baseVersion < version && (
        <Notice
          tone="warning"
          className={STRIP}
          action={
            <Button size="sm" onClick={onCompare}>
              Compare
            </Button>
          }
        >
          Your edits are to version {baseVersion}, and version {version} has been saved since.
        </Notice>
      )}
      {written_by_another && (
        <Notice tone="warning" className={STRIP}>
          {describeAuthority(runs_as)} wrote this version. If you save or draft it, it runs with
          your roles: {saves_as.roles.join(", ")}.
        </Notice>
      )}
      {newer && (
        <Notice className={STRIP} action={update}>
          Newer than what this script loads: {newer}.
        </Notice>
      )}
    </>
  );
}
