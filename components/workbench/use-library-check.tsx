"use client";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, describeError } from "@/components/api/client";
import { hasLoaders, LoaderWarning } from "@/components/scripts/loaders";
import { useScript } from "@/components/scripts/script-context";
import { ConfirmDialog } from "@/components/ui/confirm";
import { Field } from "@/components/ui/field";
import { Checkbox } from "@/components/ui/toggles";
import { ApiError } from "@/lib/kernel/api/client";
import { kindOf } from "@/lib/scripts/running/entry-points";
import {
  describeLibraryChange,
  type LibraryChange,
  libraryMoves,
} from "@/lib/scripts/version-changes";
import type { SaveOptions } from "./use-save";

interface Question {
  moves: LibraryChange[];
  /** The save turns a library that has loaders into a script. */
  strandsLoaders: boolean;
}

/** What to add to the save, or undefined to call it off. */
type Answer = SaveOptions | undefined;

interface LibraryCheck {
  /** Asks the person only when a save would do what its source does not show. */
  review(proposed: SaveOptions): Promise<Answer>;
  isChecking: boolean;
  dialog: ReactNode;
}

export function useLibraryCheck(): LibraryCheck {
  const { id, kind, libraries } = useScript();
  const [isChecking, setChecking] = useState(false);
  const [dialog, setDialog] = useState<ReactNode>();

  // The server is asked afresh, since a library may have been saved after this page was read.
  async function questionAbout(proposed: SaveOptions): Promise<Question | undefined> {
    const { source, language, update_libraries } = proposed;
    const input = { id, source, language, update_libraries };
    const found = await api("POST /portal/scripts/{id}/validate", input);
    const moves = update_libraries ? [] : libraryMoves(libraries, found.libraries);
    const strandsLoaders =
      kind === "library" &&
      kindOf(found.functions) === "script" &&
      hasLoaders(await api("GET /portal/scripts/{id}/loaders", { id }));
    return moves.length > 0 || strandsLoaders ? { moves, strandsLoaders } : undefined;
  }

  async function review(proposed: SaveOptions): Promise<Answer> {
    if (libraries.length === 0 && kind !== "library") return {};
    setChecking(true);
    try {
      const question = await questionAbout(proposed).finally(() => setChecking(false));
      if (!question) return {};
      return await new Promise<Answer>((resolve) =>
        setDialog(<SaveQuestion {...question} onAnswer={resolve} />),
      ).finally(() => setDialog(undefined));
    } catch (error) {
      // The save meets the same refusal, and says what to do about it.
      if (error instanceof ApiError && error.status < 500) return {};
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      toast.error(`Not saved. ${describeError(cause)}`, { id: "save" });
      return undefined;
    }
  }

  return { review, isChecking, dialog };
}

function SaveQuestion(props: Question & { onAnswer(answer: Answer): void }): ReactNode {
  const { moves, strandsLoaders, onAnswer } = props;
  const [keeps, setKeeps] = useState(false);
  const choices = (
    <>
      {strandsLoaders && (
        <LoaderWarning>
          They go on running the version that they have, and cannot take this one.
        </LoaderWarning>
      )}
      {moves.length > 0 && (
        <Field inline label="Keep the library versions that are live">
          <Checkbox checked={keeps} onChange={(event) => setKeeps(event.target.checked)} />
        </Field>
      )}
    </>
  );
  const changes = [
    ...(strandsLoaders ? ["With main() or handle(req), it is no longer a library"] : []),
    ...moves.map(describeLibraryChange),
  ];
  return (
    <ConfirmDialog
      title={strandsLoaders ? "Turn this library into a script?" : "Save with newer libraries?"}
      description={`${changes.join(". ")}. The save is live at once.`}
      choices={choices}
      confirmLabel="Save version"
      variant="primary"
      onConfirm={() => onAnswer(keeps ? { keep_libraries: true } : {})}
      onClose={() => onAnswer(undefined)}
    />
  );
}
