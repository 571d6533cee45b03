"use client";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { useApiQuery } from "@/components/api/hooks";
import type { FormFieldProps } from "@/components/ui/form";
import { SelectField, TextareaField, TextField } from "@/components/ui/form-fields";
import type { Values } from "./connection-values";
import { Pair } from "./pair";

interface CredentialProps extends Pick<FormFieldProps, "label" | "required" | "rules"> {
  /** For a key of several lines. It says what to paste. */
  paste?: string;
}

/** The password or key, which is saved with the connection, and the secret that holds it. */
export function CredentialField({ paste, ...field }: CredentialProps): ReactNode {
  const [name, secretName] = useWatch<Values, ["name", "secret_name"]>({
    name: ["name", "secret_name"],
  });
  const secrets = useApiQuery("GET /admin/secrets", { limit: 1000 }).data?.items ?? [];
  const options = secrets.map((secret) => ({
    value: secret.name,
    label: secret.allow_connections.includes(name)
      ? secret.name
      : `${secret.name} (not allowed for this)`,
  }));
  const sharers = (secrets.find((secret) => secret.name === secretName)?.used_by ?? [])
    .filter((use) => use.kind !== "connection" || use.name !== name)
    .map((use) => use.name);
  const shared = sharers.length > 0 ? ` A new one also counts for ${sharers.join(", ")}.` : "";
  const hint = secretName
    ? `Leave it empty to keep the stored one.${shared}`
    : "It is encrypted, and cannot be read back.";
  return (
    <Pair>
      {paste ? (
        <TextareaField mono name="secret" placeholder={paste} hint={hint} {...field} />
      ) : (
        <TextField
          name="secret"
          type="password"
          autoComplete="new-password"
          hint={hint}
          {...field}
        />
      )}
      <SelectField
        name="secret_name"
        label="Stored as"
        options={[{ value: "", label: "A new secret, if one is entered" }, ...options]}
      />
    </Pair>
  );
}
