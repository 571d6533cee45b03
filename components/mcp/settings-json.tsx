"use client";
import { type ReactNode } from "react";
import { FormDialog } from "@/components/admin/form-dialog";
import { useEditForm } from "@/components/api/edits";
import { formatJson } from "@/components/api/exact-json";
import type { McpSettings } from "@/lib/triggers/mcp/settings";
import { JsonField, parseObject } from "./json-field";

export function SettingsJsonDialog({
  settings,
  onClose,
}: {
  settings: McpSettings;
  onClose(): void;
}): ReactNode {
  const { form, save } = useEditForm("PUT /admin/settings/mcp", {
    read: "GET /admin/settings/mcp",
    shown: settings,
    toValues: (saved) => ({ json: formatJson(saved) }),
    success: "The settings are saved",
    onSuccess: onClose,
  });
  return (
    <FormDialog
      size="lg"
      title="MCP settings as JSON"
      description="Saving replaces the whole. A declaration with a mistake is kept, and refused on its own."
      submitLabel="Save"
      form={form}
      onClose={onClose}
      onSubmit={({ json }) => save(parseObject(json) as Partial<McpSettings>)}
    >
      <JsonField required name="json" label="Settings" rows={20} />
    </FormDialog>
  );
}
