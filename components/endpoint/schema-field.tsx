"use client";
import { type ReactNode, useState } from "react";
import { useForm, useFormContext } from "react-hook-form";
import { useApiQuery } from "@/components/api/hooks";
import { useScript } from "@/components/scripts/script-context";
import { useMe } from "@/components/shell/session";
import { Button } from "@/components/ui/button";
import { CancelButton, Dialog } from "@/components/ui/dialog";
import { Form, SubmitButton } from "@/components/ui/form";
import { TextareaField } from "@/components/ui/form-fields";
import { Select } from "@/components/ui/input";
import { useStoredState } from "@/components/ui/use-stored-state";
import { requestKey, type RequestValues } from "@/components/workbench/console-request";
import { messageOf } from "@/lib/kernel/base/errors";
import { schemaText } from "./binding-values";
import { schemaFromJson, schemaFromQuery } from "./samples";

const PARTS = {
  query: {
    label: "Query schema",
    hint: "A request whose query does not fit gets 400.",
    placeholder: "status=open&limit=10",
    infer: schemaFromQuery,
  },
  body: {
    label: "Body schema",
    hint: "A request whose JSON body does not fit gets 400.",
    placeholder: '{"customer": "Acme", "quantity": 3}',
    infer: schemaFromJson,
  },
  response: {
    label: "Response schema",
    hint: "A draft or test whose 2xx answer does not fit fails.",
    placeholder: '{"id": 42, "status": "open"}',
    infer: schemaFromJson,
  },
};

type Part = keyof typeof PARTS;

function readableBy(read: (text: string) => unknown): { validate(text: string): true | string } {
  return {
    validate(text) {
      try {
        if (text.trim()) read(text.trim());
        return true;
      } catch (error) {
        return `This is not JSON: ${messageOf(error)}`;
      }
    },
  };
}

/** One of a route's JSON Schemas: typed, or made from a dataclass or a sample. */
export function SchemaField({ route, part }: { route: number; part: Part }): ReactNode {
  const { id } = useScript();
  const form = useFormContext();
  const [sampling, setSampling] = useState(false);
  const dataclasses = useApiQuery("GET /portal/scripts/{id}/dataclasses", { id }).data?.items ?? [];
  const name = `routes.${route}.${part}_schema`;
  const { label, hint } = PARTS[part];
  const fill = (schema: object | undefined): void =>
    form.setValue(name, schemaText(schema), { shouldDirty: true, shouldValidate: true });
  return (
    <div className="flex flex-col gap-2">
      <TextareaField
        optional
        mono
        rows={5}
        name={name}
        label={label}
        hint={hint}
        rules={readableBy(JSON.parse)}
      />
      <div className="flex flex-wrap items-center gap-2">
        <Button aria-label={`From a sample ${part}`} onClick={() => setSampling(true)}>
          From a sample
        </Button>
        {dataclasses.length > 0 && (
          <Select
            aria-label={`Dataclass of the ${part}`}
            value=""
            options={[
              { value: "", label: "From a dataclass" },
              ...dataclasses.map((each) => each.name),
            ]}
            onChange={({ target }) =>
              fill(dataclasses.find((each) => each.name === target.value)?.schema)
            }
          />
        )}
      </div>
      {sampling && <SampleDialog part={part} onSchema={fill} onClose={() => setSampling(false)} />}
    </div>
  );
}

interface SampleDialogProps {
  part: Part;
  onSchema(schema: object): void;
  onClose(): void;
}

/** It starts with what was last sent from the request console. */
function SampleDialog({ part, onSchema, onClose }: SampleDialogProps): ReactNode {
  const key = requestKey(useMe().user_id, useScript().id);
  const [last] = useStoredState<RequestValues>(sessionStorage, key);
  const form = useForm({
    defaultValues: { sample: part === "response" ? "" : (last?.[part] ?? "") },
  });
  const { placeholder, infer } = PARTS[part];

  function submit({ sample }: { sample: string }): Promise<void> {
    onSchema(infer(sample));
    return Promise.resolve(onClose());
  }

  const actions = (
    <>
      <CancelButton />
      <SubmitButton>Make the schema</SubmitButton>
    </>
  );
  return (
    <Dialog title="Schema from a sample" onClose={onClose}>
      <Form form={form} onSubmit={submit} actions={actions}>
        <TextareaField
          required
          mono
          rows={part === "query" ? 2 : 8}
          name="sample"
          label={`Sample ${part}`}
          placeholder={placeholder}
          hint="Only its names and types are kept. Check them: 20 becomes an integer, and 20.0 any number."
          rules={readableBy(infer)}
        />
      </Form>
    </Dialog>
  );
}
