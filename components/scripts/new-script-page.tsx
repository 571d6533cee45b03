"use client";
import { type ReactNode, useState } from "react";
import { useForm, useWatch } from "react-hook-form";
import { api } from "@/components/api/client";
import { useApiMutation, useApiQuery } from "@/components/api/hooks";
import { useMe } from "@/components/shell/session";
import { Card } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/code";
import { FieldGroup } from "@/components/ui/field";
import { Form, SubmitButton } from "@/components/ui/form";
import { SelectField, TextField } from "@/components/ui/form-fields";
import { humanize } from "@/components/ui/format";
import { useNavigate } from "@/components/ui/once";
import { Page } from "@/components/ui/page";
import { QueryView } from "@/components/ui/states";
import { RadioCards } from "@/components/ui/toggles";
import type { ScriptLanguage } from "@/lib/scripts/schemas";
import { BLANKS } from "./blanks";
import { LANGUAGES } from "./labels";
import { useInstallTemplate } from "./use-install-template";

const VALIDATE = "POST /portal/validate";

interface Values {
  name: string;
  project: string;
  language: ScriptLanguage;
}

export function NewScriptPage(): ReactNode {
  const navigate = useNavigate();
  const { isAdmin } = useMe();
  const templates = useApiQuery("GET /portal/templates", {}, { staleTime: "static" });
  const [start, setStart] = useState<string>(BLANKS[0].value);
  const template = templates.data?.items.find((item) => item.template === start);
  const form = useForm<Values>({
    defaultValues: { name: "", project: "default", language: "starlark" },
  });
  const language = useWatch({ control: form.control, name: "language" });
  const blank = BLANKS.find(({ value }) => value === start) ?? BLANKS[0];
  const source = template?.source ?? blank.sourceIn(language);
  const isLibrary = start === "blank:library";
  const install = useInstallTemplate();
  const create = useApiMutation("POST /portal/scripts", {
    refresh: false,
    onSuccess: ({ id }) => navigate(`/automations/${id}`),
  });

  async function submit({ language, ...typed }: Values): Promise<unknown> {
    const [name, project] = [typed.name.trim(), typed.project.trim()];
    if (isLibrary) {
      // The blank's source is sound, so whatever is found is about the name.
      const [problem] = (await api(VALIDATE, { name, project, language, source })).findings;
      if (problem)
        return form.setError("name", { message: problem.message }, { shouldFocus: true });
    }
    return template
      ? install.mutateAsync({ template: template.template, name: name || undefined, project })
      : create.mutateAsync({ name, project, language, source });
  }

  const templateHint = isAdmin
    ? "Each comes with its table in the local database, and is published at once."
    : "You get the script. An administrator makes its table and publishes it.";
  return (
    <Page title="New script" description="Start from nothing, or from a template that works.">
      <Form form={form} onSubmit={submit}>
        <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,5fr)_minmax(0,4fr)]">
          <Card>
            <FieldGroup label="Blank">
              <RadioCards options={BLANKS} value={start} onChange={setStart} />
            </FieldGroup>
            <FieldGroup label="Template" hint={templateHint}>
              <QueryView query={templates}>
                {({ items }) => (
                  <RadioCards
                    className="sm:grid-cols-2"
                    options={items.map(({ template, title, description }) => ({
                      value: template,
                      label: title,
                      description,
                    }))}
                    value={start}
                    onChange={setStart}
                  />
                )}
              </QueryView>
            </FieldGroup>
            <div className="grid gap-4 border-t pt-4 sm:grid-cols-[2fr_1fr_1fr]">
              <TextField
                mono
                autoFocus
                required={!template}
                name="name"
                label="Name"
                placeholder={template?.script_name ?? (isLibrary ? "text_utils" : "order-lookup")}
              />
              <TextField mono required name="project" label="Project" />
              {!template && <SelectField name="language" label="Language" options={LANGUAGES} />}
            </div>
            <SubmitButton className="self-end">Create script</SubmitButton>
          </Card>
          <Card title="Source" description={template && `In ${humanize(template.language)}`}>
            <CodeBlock label="source" text={source} className="max-h-[60dvh]" />
          </Card>
        </div>
      </Form>
    </Page>
  );
}
