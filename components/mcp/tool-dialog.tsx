"use client";
import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { useEditForm } from "@/components/api/edits";
import { formatJson } from "@/components/api/exact-json";
import { useApiQuery } from "@/components/api/hooks";
import { describeAuthority } from "@/components/scripts/authority";
import { Button } from "@/components/ui/button";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import {
  NumberField,
  SelectField,
  SwitchField,
  TagsField,
  TextareaField,
  TextField,
} from "@/components/ui/form-fields";
import { Notice } from "@/components/ui/notice";
import { EmptyState, QueryView } from "@/components/ui/states";
import type { DeclarationStatus } from "@/lib/triggers/mcp/declared/status";
import { JsonField, parseObject } from "./json-field";
import { readFrom, type ScriptTools, startingValues, type Values, valuesOf } from "./tool-values";

interface ToolDialogProps {
  scriptId: string;
  /** The declaration to change. Without one, a new tool is published. */
  tool?: DeclarationStatus;
  /** The function that a new tool starts from. */
  functionName?: string;
  onClose(): void;
}

export function ToolDialog(props: ToolDialogProps): ReactNode {
  const { scriptId: id, tool, functionName, onClose } = props;
  const { data: script } = useApiQuery("GET /portal/scripts/{id}", { id });
  const tools = useApiQuery("GET /portal/scripts/{id}/tools", { id });
  return (
    <Dialog
      size="lg"
      title={tool ? `Edit ${tool.name}` : "Publish a tool"}
      description={
        script &&
        `Calls will run ${script.name} with the roles of ${describeAuthority(script.runs_as)}.`
      }
      onClose={onClose}
    >
      <QueryView query={tools}>
        {(offer) => {
          const first =
            offer.functions.find(({ name }) => name === functionName) ?? offer.functions[0];
          const values = tool ? valuesOf(tool) : first && startingValues(first);
          if (values) return <ToolForm {...props} offer={offer} values={values} />;
          return <EmptyState title="This script has no function to publish" />;
        }}
      </QueryView>
    </Dialog>
  );
}

function ToolForm(props: ToolDialogProps & { offer: ScriptTools; values: Values }): ReactNode {
  const { scriptId, tool, offer, values, onClose } = props;
  const { form, save } = useEditForm("POST /portal/scripts/{id}/tools", {
    read: "GET /portal/scripts/{id}/tools",
    shown: offer,
    toValues({ tools }) {
      const saved = tools.find(({ name, copy }) => name === tool?.name && copy === tool.copy);
      return saved ? valuesOf(saved) : values;
    },
    success: tool ? "The tool is saved" : "The tool is published",
    onSuccess: onClose,
  });
  const turnsOn = !tool && !offer.enabled;
  const [chosenName, discoverable, readOnly] = form.watch([
    "function",
    "discoverable",
    "read_only",
  ]);
  // A client takes silence as "it may be destructive", so only a written `false` stays one.
  const notDestructive = tool?.destructive === false ? false : null;
  const chosen = offer.functions.find(({ name }) => name === chosenName);
  const functions = new Set([...offer.functions.map(({ name }) => name), values.function]);

  const renaming =
    tool && form.watch("name") !== tool.name
      ? `Keys, connected apps, personas and allowlists that name ${tool.name} get the new name.`
      : undefined;

  /** What has not been typed over follows the function. */
  function follow(functionName: string): void {
    const candidate = offer.functions.find(({ name }) => name === functionName);
    if (!candidate || tool) return;
    for (const [field, defaultValue] of Object.entries(readFrom(candidate))) {
      const name = field as "name" | "description" | "input_schema";
      if (!form.getFieldState(name).isDirty) form.resetField(name, { defaultValue });
    }
  }

  const submit = ({ input_schema, provider_id, approval, ...fields }: Values): Promise<unknown> =>
    save({
      ...fields,
      id: scriptId,
      input_schema: parseObject(input_schema),
      provider_id: provider_id || undefined,
      destructive: (fields.destructive && !fields.read_only) || notDestructive,
      approval: approval.roles.length > 0 ? approval : null,
      replaces: tool?.name,
      replaces_copy: tool?.copy,
      enable_provider: turnsOn,
    });

  const actions = (
    <>
      <CancelButton />
      <SubmitButton>{tool ? "Save" : turnsOn ? "Turn on and publish" : "Publish"}</SubmitButton>
    </>
  );
  return (
    <Form form={form} onSubmit={submit} actions={actions}>
      <div className="grid gap-4 sm:grid-cols-2">
        <SelectField
          name="function"
          label="Function"
          options={[...functions]}
          rules={{ onChange: () => follow(form.getValues("function")) }}
        />
        <TextField mono required name="name" label="Tool name" hint={renaming} />
      </div>
      <div className="grid gap-4 sm:grid-cols-2">
        <TextField
          optional
          name="title"
          label="Title"
          hint="What people see in place of the name."
        />
        <TagsField
          optional
          name="approval.roles"
          label="Roles that approve each call"
          hint="A call waits until someone else with one of them approves it."
          placeholder="No approval"
          suggestions={["admin", "author"]}
        />
      </div>
      <TextareaField
        required
        rows={2}
        name="description"
        label="Description"
        hint="Say what it returns and whether it changes anything. An agent has nothing else to go by."
      />
      <div className="grid gap-x-4 gap-y-3 sm:grid-cols-2">
        <div className="flex flex-col items-start gap-2 *:first:w-full">
          <JsonField
            optional
            rows={9}
            name="input_schema"
            label="Input schema"
            hint="Arguments that it does not list are refused. Left as it was read, it follows the function. With none, any that the function takes are accepted."
          />
          {chosen && (
            <Button
              size="sm"
              icon={RefreshCw}
              onClick={() => form.setValue("input_schema", formatJson(chosen.input_schema))}
            >
              Read from the signature
            </Button>
          )}
        </div>
        <div className="flex flex-col gap-4">
          <SwitchField
            name="read_only"
            label="Read-only"
            hint="A write from inside it is refused, and it runs on a read-only server."
          />
          {!readOnly && (
            <SwitchField
              name="destructive"
              label="Destructive"
              hint="Tells clients and approvers that it deletes or overwrites something."
            />
          )}
          <SwitchField
            name="discoverable"
            label="Discoverable"
            hint="Left out of the tool list, and found with tool_search."
          />
          {discoverable && <TagsField optional name="keywords" label="Keywords" />}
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
            hint="Personas match it as provider:name. Default: the project."
          />
        </div>
      </div>
      {turnsOn && (
        <Notice tone="warning">
          Declared tools are off. Publishing turns them on, with any that were declared before.
        </Notice>
      )}
    </Form>
  );
}
