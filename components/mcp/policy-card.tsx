"use client";
import type { ReactNode } from "react";
import { NamesField } from "@/components/admin/names-field";
import { useEditForm } from "@/components/api/edits";
import { Card } from "@/components/ui/card";
import { Form, SubmitButton } from "@/components/ui/form";
import { SwitchField, TagsField } from "@/components/ui/form-fields";
import { plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { whyPolicyBlocks } from "@/lib/triggers/mcp/declared/blocking";
import type { ToolStanding } from "@/lib/triggers/mcp/declared/standing";
import type { McpSettings } from "@/lib/triggers/mcp/settings";

const TOOLS_NAMED = 10;

function allowlistEntries(tools: ToolStanding[]): string[] {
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
  settings: McpSettings;
  tools: ToolStanding[];
}): ReactNode {
  const { form, save } = useEditForm("PUT /admin/settings/mcp", {
    read: "GET /admin/settings/mcp",
    shown: settings,
    toValues: ({ scripting, mutationAllowlist, ...switches }) => ({
      ...switches,
      limited: mutationAllowlist !== null,
      mutationAllowlist: mutationAllowlist ?? [],
    }),
    success: "The settings are saved",
  });
  const { providers, readOnly, limited, mutationAllowlist } = form.watch();
  const proposed = { readOnly, mutationAllowlist: limited ? mutationAllowlist : null };
  const newlyBlocked = tools
    .filter((tool) => tool.registered && !tool.blocked)
    .filter((tool) => !providers.scripting || whyPolicyBlocks(proposed, tool))
    .map(({ name }) => name);
  return (
    <Card
      title="What clients may do"
      description="Personas and keys narrow this further for each caller."
    >
      <Form
        form={form}
        actions={<SubmitButton>Save</SubmitButton>}
        onSubmit={({ limited, mutationAllowlist: entries, ...switches }) =>
          save((current) => ({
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
          <NamesField
            kind="serverMutations"
            name="mutationAllowlist"
            label="Allowed mutations"
            suggestions={allowlistEntries(tools)}
            hint="A target such as scripting/default/refund, a prefix that ends in /, or provider:tool. An empty list allows none."
          />
        )}
        {newlyBlocked.length > 0 && (
          <Notice tone="warning" title={`Saving stops ${plural(newlyBlocked.length, "tool")}`}>
            {newlyBlocked.slice(0, TOOLS_NAMED).join(", ")}
            {newlyBlocked.length > TOOLS_NAMED && ", …"}
          </Notice>
        )}
        <TagsField
          optional
          name="allowedOrigins"
          label="Allowed origins"
          placeholder="http://localhost:6274"
          hint="Sites whose pages may connect from a browser. They still need a key or a sign-in."
        />
      </Form>
    </Card>
  );
}
