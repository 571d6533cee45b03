"use client";
import { type ReactNode, useState } from "react";
import { describeAuthority } from "@/components/scripts/authority";
import { useScript } from "@/components/scripts/script-context";
import { Button } from "@/components/ui/button";
import { Confirm } from "@/components/ui/confirm";
import { Field } from "@/components/ui/field";
import { plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { Checkbox } from "@/components/ui/toggles";
import type { Validation } from "@/lib/scripts/schemas";
import { libraryMoves } from "@/lib/scripts/version-changes";
import { useDraft } from "./draft";
import type { Saving } from "./use-save";

const STRIP = "rounded-none border-b md:px-8";

function UpdateLibraries({ save, newer }: Pick<Saving, "save"> & { newer: string }): ReactNode {
  const { source, language, version, saves_as } = useScript();
  const { isDirty } = useDraft();
  const [withEdits, setWithEdits] = useState(false);
  const savedSource = { source, language, base_version: version };
  const choices = isDirty && (
    <Field
      inline
      label="Also publish my unsaved edits"
      hint={`Otherwise the source stays as in version ${version}, and your edits stay in the editor.`}
    >
      <Checkbox checked={withEdits} onChange={(event) => setWithEdits(event.target.checked)} />
    </Field>
  );
  return (
    <Confirm
      title="Save with the newer libraries?"
      description={`This takes ${newer}. That code will run with the roles of ${describeAuthority(saves_as)}.`}
      choices={choices}
      confirmLabel="Update and save"
      variant="primary"
      onConfirm={() => void save({ update_libraries: true, ...(!withEdits && savedSource) })}
    >
      <Button size="sm" onClick={() => setWithEdits(false)}>
        Update libraries
      </Button>
    </Confirm>
  );
}

/** What someone should know before they save or draft. */
export function EditorNotices({
  save,
  validation,
  onCompare,
}: Pick<Saving, "save"> & { validation: Validation | undefined; onCompare(): void }): ReactNode {
  const { version, written_by_another, runs_as, saves_as, libraries } = useScript();
  const { baseVersion, others, switchTo } = useDraft();
  const [other] = others;
  const newer = libraries
    .filter((library) => library.latest_version > library.version)
    .map(
      ({ name, latest_version, latest_author_email }) =>
        `${name} version ${latest_version}, by ${latest_author_email}`,
    )
    .join("; ");
  const moves = libraryMoves(libraries, validation?.libraries ?? []);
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
      {other && (
        <Notice
          className={STRIP}
          action={
            <Button size="sm" onClick={() => switchTo(other)}>
              Switch to them
            </Button>
          }
        >
          Other unsaved edits to this script are kept from {plural(others.length, "other tab")}.
          Switching keeps yours too.
        </Notice>
      )}
      {written_by_another && (
        <Notice tone="warning" className={STRIP}>
          {describeAuthority(runs_as)} wrote this version. If you save or draft it, it runs with
          your roles: {saves_as.roles.join(", ")}.
        </Notice>
      )}
      {newer && (
        <Notice
          tone={moves.length > 0 ? "warning" : "info"}
          className={STRIP}
          action={<UpdateLibraries save={save} newer={newer} />}
        >
          Newer than what this script loads: {newer}.
          {moves.map(({ name, from, to }) => (
            <p key={name}>
              Drafts, tests, replays and your next save use {name} version {to}. The live script
              uses version {from}.
            </p>
          ))}
        </Notice>
      )}
    </>
  );
}
