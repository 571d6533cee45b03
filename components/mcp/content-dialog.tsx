"use client";
import type { ReactNode } from "react";
import { useEditForm } from "@/components/api/edits";
import { useApiQuery } from "@/components/api/hooks";
import { describeAuthority } from "@/components/scripts/authority";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { NumberField, SelectField, TextareaField, TextField } from "@/components/ui/form-fields";
import { Notice } from "@/components/ui/notice";
import { QueryView } from "@/components/ui/states";
import type { DeclarationKind } from "@/lib/triggers/mcp/declared/content-fields";
import type { DeclarationStatus } from "@/lib/triggers/mcp/declared/status";
import { functionNameOf, readFrom, type ScriptTools } from "./tool-values";

/** A function to publish, and what as. */
export interface NewContent {
  kind: DeclarationKind;
  candidate: ScriptTools["functions"][number];
}

interface ContentDialogProps {
  scriptId: string;
  tool: DeclarationStatus | NewContent;
  onClose(): void;
}

interface Values {
  function: string;
  name: string;
  title: string;
  description: string;
  uri: string;
  mime_type: string;
  provider_id: string;
  timeout_seconds: number | null;
}

function valuesOf(tool: ContentDialogProps["tool"]): Values {
  if ("candidate" in tool) {
    const { name, description } = readFrom(tool.candidate);
    const { required = [] } = tool.candidate.input_schema as { required?: string[] };
    const uri = [`portico://${name}`, ...required.map((each) => `{${each}}`)].join("/");
    const blanks = { title: "", mime_type: "", provider_id: "", timeout_seconds: null };
    return { function: name, name, description, uri, ...blanks };
  }
  return {
    function: functionNameOf(tool),
    name: tool.name,
    title: tool.title ?? "",
    description: tool.description ?? "",
    uri: tool.uri ?? "",
    mime_type: tool.mimeType ?? "",
    provider_id: tool.providerId === tool.project ? "" : (tool.providerId ?? ""),
    timeout_seconds: tool.timeoutSeconds,
  };
}

/** Publishes a function as a resource or a prompt, or changes one. */
export function ContentDialog(props: ContentDialogProps): ReactNode {
  const { scriptId: id, tool, onClose } = props;
  const { data: script } = useApiQuery("GET /portal/scripts/{id}", { id });
  const tools = useApiQuery("GET /portal/scripts/{id}/tools", { id });
  return (
    <Dialog
      size="lg"
      title={"candidate" in tool ? `Publish a ${tool.kind}` : `Edit ${tool.name}`}
      description={
        script &&
        `It will run ${script.name} with the roles of ${describeAuthority(script.runs_as)}, and cannot write.`
      }
      onClose={onClose}
    >
      <QueryView query={tools}>{(offer) => <ContentForm {...props} offer={offer} />}</QueryView>
    </Dialog>
  );
}

function ContentForm(props: ContentDialogProps & { offer: ScriptTools }): ReactNode {
  const { scriptId, tool, offer, onClose } = props;
  const { kind } = tool;
  const replaces = "candidate" in tool ? undefined : tool.name;
  const copy = "candidate" in tool ? undefined : tool.copy;
  const { form, save } = useEditForm("POST /portal/scripts/{id}/tools", {
    read: "GET /portal/scripts/{id}/tools",
    shown: offer,
    toValues: ({ tools }) =>
      valuesOf(tools.find((it) => it.name === replaces && it.copy === copy) ?? tool),
    success: `The ${kind} is ${replaces ? "saved" : "published"}`,
    onSuccess: onClose,
  });
  const turnsOn = !replaces && !offer.enabled;
  const functions = new Set([...offer.functions.map(({ name }) => name), valuesOf(tool).function]);

  /** What has not been typed over follows the function. */
  function follow(): void {
    const candidate = offer.functions.find(({ name }) => name === form.getValues("function"));
    if (!candidate || replaces) return;
    const values = valuesOf({ kind, candidate });
    for (const field of ["name", "description", "uri"] as const) {
      if (!form.getFieldState(field).isDirty)
        form.resetField(field, { defaultValue: values[field] });
    }
  }

  const submit = ({ uri, mime_type, provider_id, ...fields }: Values): Promise<unknown> =>
    save({
      ...fields,
      ...(kind === "resource" && { uri: uri.trim(), mime_type: mime_type.trim() || undefined }),
      id: scriptId,
      kind,
      provider_id: provider_id || undefined,
      replaces,
      replaces_copy: copy,
      enable_provider: turnsOn,
    });

  const actions = (
    <>
      <CancelButton />
      <SubmitButton>{replaces ? "Save" : turnsOn ? "Turn on and publish" : "Publish"}</SubmitButton>
    </>
  );
  return (
    <Form form={form} onSubmit={submit} actions={actions}>
      <div className="grid gap-4 sm:grid-cols-2">
        <SelectField
          name="function"
          label="Function"
          options={[...functions]}
          rules={{ onChange: follow }}
          hint={
            kind === "resource"
              ? "It returns text, bytes or JSON, or None when there is no such thing."
              : "It returns text or a list of messages. Its parameters are the prompt's arguments."
          }
        />
        <TextField
          mono
          required
          name="name"
          label="Name"
          hint="Personas and keys know it by this."
        />
        {kind === "resource" && (
          <>
            <TextField
              mono
              required
              name="uri"
              label="URI"
              hint="Each {name} in it is passed to the parameter of that name."
            />
            <TextField
              mono
              optional
              name="mime_type"
              label="Media type"
              placeholder="text/markdown"
              hint="By default, it follows what the function returns."
            />
          </>
        )}
      </div>
      <TextareaField required rows={2} name="description" label="Description" />
      <div className="grid gap-4 sm:grid-cols-3">
        <TextField optional name="title" label="Title" hint="What clients show to people." />
        <NumberField
          optional
          name="timeout_seconds"
          label="Time limit in seconds"
          placeholder="30"
          min={1}
        />
        <TextField
          optional
          mono
          name="provider_id"
          label="Provider id"
          hint="Default: the project."
        />
      </div>
      {turnsOn && (
        <Notice tone="warning">
          Declared tools, resources and prompts are off. Publishing turns them on, with any that
          were declared before.
        </Notice>
      )}
    </Form>
  );
}
