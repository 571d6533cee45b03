"use client";
import { useQueryClient } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useEdit, useEditForm } from "@/components/api/edits";
import { useMe } from "@/components/shell/session";
import { Button } from "@/components/ui/button";
import { Facts } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Confirm } from "@/components/ui/confirm";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { SelectField, SwitchField, TextareaField, TextField } from "@/components/ui/form-fields";
import { plural } from "@/components/ui/format";
import { useNavigate } from "@/components/ui/once";
import { Time } from "@/components/ui/time";
import { useDraft } from "@/components/workbench/draft";
import type { ScriptDetail } from "@/lib/scripts/schemas";
import { describeAuthority } from "./authority";
import { STATUS_OPTIONS } from "./labels";
import { LoaderWarning, SettingsLoaderWarning } from "./loaders";
import { ProjectEditors } from "./project-editors";
import { useScript } from "./script-context";
import { useStatusConfirmation } from "./use-status-confirmation";

const READ = "GET /portal/scripts/{id}";

type Values = Pick<ScriptDetail, "description" | "status" | "shared"> & { owner_email: string };

function toValues({ description, status, shared, owner_email }: ScriptDetail): Values {
  return { description, status, shared, owner_email: owner_email ?? "" };
}

export function SettingsDialog({ onClose }: { onClose(): void }): ReactNode {
  const script = useScript();
  const { isAdmin } = useMe();
  const { form, save } = useEditForm("PATCH /portal/scripts/{id}", {
    read: READ,
    shown: script,
    toValues,
    success: "Settings saved",
    onSuccess: onClose,
  });
  const statusCheck = useStatusConfirmation(script);
  // After a refused save, the defaults hold a status that someone else has chosen.
  const isConfirmed = async (status: Values["status"]): Promise<boolean> =>
    status === form.formState.defaultValues?.status || statusCheck.allows(status);
  const actions = (
    <>
      <DeleteButton />
      <CancelButton />
      <SubmitButton>Save settings</SubmitButton>
    </>
  );
  return (
    <Dialog title="Script settings" onClose={onClose}>
      <Form
        form={form}
        actions={actions}
        onSubmit={async ({ owner_email, ...rest }) =>
          (await isConfirmed(rest.status)) &&
          save({ id: script.id, ...rest, ...(isAdmin && { owner_email }) })
        }
      >
        <TextareaField name="description" label="Description" rows={2} />
        <div className="grid gap-4 sm:grid-cols-2">
          <SelectField
            name="status"
            label="Status"
            options={STATUS_OPTIONS}
            hint="Only an active script answers requests and runs."
          />
          <TextField
            name="owner_email"
            label="Owner"
            type="email"
            disabled={!isAdmin}
            hint="The owner, the project’s editors and administrators see and edit it."
          />
        </div>
        {script.kind === "library" && (
          <SwitchField name="shared" label="Shared" hint="Every author may load this library." />
        )}
        <SettingsLoaderWarning />
        <div className="rounded-md bg-subtle p-3 text-xs">
          <Facts
            facts={{
              Principal: <Code>{script.principal}</Code>,
              "Runs with the roles of": describeAuthority(script.runs_as),
              "Editors of its project": <ProjectEditors project={script.project} />,
              Created: <Time exact value={script.created_at} />,
            }}
          />
        </div>
      </Form>
      {statusCheck.dialog}
    </Dialog>
  );
}

function DeleteButton(): ReactNode {
  const script = useScript();
  const { id, name, version } = script;
  const navigate = useNavigate();
  const queries = useQueryClient();
  const { discard } = useDraft();
  const remove = useEdit("DELETE /portal/scripts/{id}", {
    read: READ,
    toValues: (it) => ({ ...toValues(it), version: it.version }),
    success: `${name} is deleted`,
    refresh: false,
    onSuccess() {
      discard();
      queries.removeQueries({ queryKey: ["GET /portal/scripts"] });
      return navigate("/automations", "replace");
    },
  });
  return (
    <Confirm
      title={`Delete ${name}?`}
      description={`The script and its ${plural(version, "version")} are removed for good.`}
      choices={<LoaderWarning>It cannot be deleted until they no longer load it.</LoaderWarning>}
      confirmLabel="Delete script"
      onConfirm={() => remove.mutateAsync({ shown: script, input: { id } })}
    >
      <Button variant="danger" icon={Trash2} className="mr-auto">
        Delete
      </Button>
    </Confirm>
  );
}
