"use client";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { FormField } from "@/components/ui/form";
import { Select } from "@/components/ui/input";
import { SecretDialog } from "./secret-dialog";

interface SecretFieldProps {
  name?: string;
  required?: boolean;
  label: string;
  hint?: string;
  /** The connection's name, `bot_check` or `webhook`. */
  usedFor: string;
}

/** Chooses a form's `secret_name`, or stores a new secret without leaving the form. */
export function SecretField({ usedFor, ...field }: SecretFieldProps): ReactNode {
  const secrets = useApiQuery("GET /admin/secrets", { limit: 1000 }).data?.items ?? [];
  const [creating, setCreating] = useState(false);
  const options = secrets.map(({ name, allow_connections }) => ({
    value: name,
    label:
      !usedFor || allow_connections.includes(usedFor) ? name : `${name} (not allowed for this)`,
  }));
  return (
    <FormField<string | null> name="secret_name" {...field}>
      {(control) => (
        <div className="flex gap-2">
          <Select
            {...control}
            value={control.value ?? ""}
            className="min-w-0 flex-1"
            options={[
              { value: "", label: field.required ? "Choose a secret" : "None" },
              ...options,
            ]}
          />
          <Button icon={Plus} onClick={() => setCreating(true)}>
            New secret
          </Button>
          {creating && (
            <SecretDialog
              allow={usedFor ? [usedFor] : []}
              onSaved={control.onChange}
              onClose={() => setCreating(false)}
            />
          )}
        </div>
      )}
    </FormField>
  );
}
