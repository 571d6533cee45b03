import { z } from "zod";
import type { Editable } from "@/lib/kernel/operations/editable";
import { operation, type OperationTable } from "@/lib/kernel/operations/operation";
import { deleted, pageOf } from "@/lib/kernel/operations/schemas";
import * as inputs from "./inputs";
import * as schemas from "../schemas";
import type { Authoring } from "../service";

const permission = "scripts";

type Stored = Pick<
  schemas.ScriptDetail,
  "name" | "description" | "shared" | "owner_id" | "version" | "max_concurrent_runs"
> & {
  status: string;
};

const editableScript: Editable<{ id: string }, Stored> = {
  read: "GET /portal/scripts/{id}",
  async load(tx, { id }) {
    const row = await tx.script.findUnique({ where: { id } });
    return row && { ...row, owner_id: row.ownerId, max_concurrent_runs: row.maxConcurrentRuns };
  },
  edited: (it) => [
    it.name,
    it.version,
    it.description,
    it.status,
    it.shared,
    it.owner_id,
    it.max_concurrent_runs,
  ],
  audited: ({ name, version, status, shared, owner_id, max_concurrent_runs, description }) => ({
    about: { script: name },
    fields: { name, version, status, shared, owner_id, max_concurrent_runs },
    unshown: { description },
  }),
};

export function scriptOperations({ directory, drafts, history, saver, workbench }: Authoring) {
  return {
    "GET /portal/scripts": operation({
      summary: "List scripts, by name",
      permission,
      input: inputs.listScripts,
      output: pageOf(schemas.scriptSummary),
      run: (input, actor) => directory.list(actor, input),
    }),
    "POST /portal/scripts": operation({
      summary: "Create a script",
      permission,
      status: 201,
      input: inputs.createScript,
      output: schemas.savedScript,
      shows: editableScript,
      run: (input, actor) => saver.create(actor, input),
    }),
    "GET /portal/scripts/{id}": operation({
      summary: "Read a script and its current source",
      permission,
      input: inputs.byId,
      output: schemas.scriptDetail,
      shows: editableScript,
      run: ({ id }, actor) => directory.detail(actor, id),
    }),
    "PATCH /portal/scripts/{id}": operation({
      summary: "Change a script's name, description, status, sharing, owner or limit on runs",
      permission,
      input: inputs.updateScript,
      audited: ["owner_email"],
      output: schemas.scriptDetail,
      edits: editableScript,
      shows: editableScript,
      run: (input, actor, { precondition }) => directory.update(actor, input, precondition),
    }),
    "GET /portal/scripts/{id}/rename": operation({
      summary: "Show what a new name would affect, and change nothing",
      permission,
      input: inputs.previewRename,
      output: schemas.renameEffects,
      run: ({ id, name }, actor) => directory.renameEffects(actor, id, name),
    }),
    "DELETE /portal/scripts/{id}": operation({
      summary: "Delete a script that nothing uses, with its versions",
      permission,
      input: inputs.byId,
      output: deleted,
      edits: editableScript,
      run: async ({ id }, actor, { precondition }) => {
        await directory.delete(actor, id, precondition);
        return { deleted: true as const };
      },
    }),
    "PUT /portal/scripts/{id}/source": operation({
      summary: "Save a new version, once it compiles and its tests pass",
      permission,
      input: inputs.saveSource,
      output: schemas.savedScript,
      edits: editableScript,
      shows: editableScript,
      run: (input, actor, { precondition }) => saver.save(actor, input, precondition),
    }),
    "POST /portal/scripts/{id}/validate": operation({
      summary: "Check a source as a save would, without running it",
      permission,
      mutates: false,
      input: inputs.checkScript,
      output: schemas.validation,
      run: (input, actor) => workbench.validate(actor, input),
    }),
    "POST /portal/scripts/{id}/test": operation({
      summary: "Run a source's tests without saving it",
      permission,
      mutates: false,
      input: inputs.checkScript,
      output: z.object({ tests: z.array(schemas.testResult) }),
      run: async (input, actor) => ({ tests: await workbench.test(actor, input) }),
    }),
    "POST /portal/scripts/{id}/dry-run": operation({
      summary: "Run unsaved source as yourself, and record its platform calls",
      permission,
      input: inputs.runDraft,
      exactFields: ["args", "request"],
      output: schemas.draftRun,
      run: (input, actor, { requestId }) => drafts.run(actor, input, requestId),
    }),
    "GET /portal/scripts/{id}/versions": operation({
      summary: "List a script's versions, newest first",
      permission,
      input: inputs.listVersions,
      output: pageOf(schemas.versionSummary),
      run: (input, actor) => history.list(actor, input),
    }),
    "GET /portal/scripts/{id}/versions/{n}": operation({
      summary: "Read one version and its source",
      permission,
      input: inputs.byVersion,
      output: schemas.versionDetail,
      run: ({ id, n }, actor) => history.read(actor, id, n),
    }),
    "POST /portal/scripts/{id}/versions/{n}/restore": operation({
      summary: "Save an earlier version's source as a new version",
      permission,
      input: inputs.restoreVersion,
      output: schemas.savedScript,
      edits: editableScript,
      shows: editableScript,
      run: (input, actor, { precondition }) => saver.restore(actor, input, precondition),
    }),
    "GET /portal/scripts/{id}/diff": operation({
      summary: "Compare two versions, as a unified diff",
      permission,
      input: inputs.diffVersions,
      output: schemas.versionDiff,
      run: (input, actor) => history.diff(actor, input),
    }),
    "GET /portal/scripts/{id}/loaders": operation({
      summary: "List the scripts that load a library",
      permission,
      input: inputs.byId,
      output: schemas.loaders,
      run: ({ id }, actor) => directory.loaders(actor, id),
    }),
    "POST /portal/validate": operation({
      summary: "Check a source that belongs to no script yet",
      permission,
      mutates: false,
      input: inputs.checkSource,
      output: schemas.validation,
      run: (input, actor) => workbench.validateNew(actor, input),
    }),
    "GET /portal/library-updates": operation({
      summary: "List the scripts that load a library which has a newer version",
      permission,
      input: z.strictObject({}),
      output: pageOf(
        z.object({ id: z.string(), name: z.string(), libraries: z.array(schemas.pinnedLibrary) }),
      ),
      run: async (_input, actor) => ({
        items: await directory.libraryUpdates(actor),
        next_cursor: null,
      }),
    }),
    "GET /portal/reference": operation({
      summary: "List everything that a script can call, with signatures and descriptions",
      permission,
      input: inputs.reference,
      output: pageOf(schemas.referenceEntry),
      run: async ({ language }, actor) => ({
        items: await workbench.reference(actor, language),
        next_cursor: null,
      }),
    }),
  } satisfies OperationTable;
}

export type ScriptOperations = ReturnType<typeof scriptOperations>;
