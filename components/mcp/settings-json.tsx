"use client";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { FormDialog } from "@/components/admin/form-dialog";
import { formatJson } from "@/components/api/exact-json";
import { JsonField, parseObject } from "./json-field";
import { type Settings, useSettingsChange } from "./use-settings-change";

export function SettingsJsonDialog({
  settings,
  onClose,
}: {
  settings: Settings;
  onClose(): void;
}): ReactNode {
  const [base, setBase] = useState(() => formatJson(settings));
  const form = useForm({ defaultValues: { json: base } });
  const change = useSettingsChange("The settings are saved");

  async function save({ json }: { json: string }): Promise<void> {
    await change((current) => {
      if (formatJson(current) === base) return parseObject(json) as Partial<Settings>;
      setBase(formatJson(current));
      throw new Error(
        "The settings have changed since you opened them. Save again to replace that change.",
      );
    });
    onClose();
  }

  return (
    <FormDialog
      size="lg"
      title="MCP settings as JSON"
      description="Saving replaces the whole. A declaration with a mistake is kept, and refused on its own."
      submitLabel="Save"
      {...{ form, onClose }}
      onSubmit={save}
    >
      <JsonField required name="json" label="Settings" rows={20} />
    </FormDialog>
  );
}
