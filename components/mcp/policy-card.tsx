"use client";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { Card } from "@/components/ui/card";
import { Form, SubmitButton } from "@/components/ui/form";
import { SwitchField, TagsField } from "@/components/ui/form-fields";
import type { DeclarationStatus } from "@/lib/triggers/mcp/declared/status";
import { type Settings, useSettingsChange } from "./use-settings-change";

function allowlistEntries(tools: DeclarationStatus[]): string[] {
  const writers = tools.filter(({ target, readOnly }) => target && !readOnly);
  const entries = writers.flatMap(({ project, target }) => [
    `scripting/${project}/`,
    target as string,
  ]);
  return [...new Set([...entries, "platform/", "platform/manage_script", "platform/run_script"])];
}

export function PolicyCard({
  settings,
  tools,
}: {
  settings: Settings;
  tools: DeclarationStatus[];
}): ReactNode {
  const { providers, readOnly, mutationAllowlist, execScript, restBridge } = settings;
  const form = useForm({
    values: {
      providers,
      readOnly,
      execScript,
      restBridge,
      limited: mutationAllowlist !== null,
      mutationAllowlist: mutationAllowlist ?? [],
    },
  });
  const change = useSettingsChange("The settings are saved");
  return (
    <Card
      title="What clients may do"
      description="Personas and keys narrow this further for each caller."
    >
      <Form
        form={form}
        actions={<SubmitButton>Save</SubmitButton>}
        onSubmit={({ limited, mutationAllowlist: entries, ...switches }) =>
          change((current) => ({
            ...current,
            ...switches,
            mutationAllowlist: limited ? entries : null,
          }))
        }
      >
        <SwitchField
          name="providers.scripting"
          label="Declared tools"
          hint="Serve the functions that are declared below."
        />
        <SwitchField
          name="execScript"
          label="Run code"
          hint="Serve execute_script, which runs any code as the caller."
        />
        <SwitchField
          name="restBridge"
          label="REST bridge"
          hint="Serve rest_api_call, which is the whole REST API as the caller."
        />
        <SwitchField
          name="readOnly"
          label="Read-only"
          hint="Refuse every call that changes anything."
        />
        <SwitchField
          name="limited"
          label="Limit mutations"
          hint="Refuse every change but those on a list."
        />
        {form.watch("limited") && (
          <TagsField
            name="mutationAllowlist"
            label="Allowed mutations"
            suggestions={allowlistEntries(tools)}
            hint="A target such as scripting/default/refund, a prefix that ends in /, or provider:tool. An empty list allows none."
          />
        )}
      </Form>
    </Card>
  );
}
