"use client";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import { SecretField } from "@/components/admin/secrets/secret-field";
import {
  NumberField,
  SelectField,
  SwitchField,
  TagsField,
  TextareaField,
  TextField,
} from "@/components/ui/form-fields";
import { DEFAULT_PORTS, type Kind, parseHeaders, type Values } from "./connection-values";

const AUTH_TYPES = [
  { value: "bearer", label: "Authorization: Bearer" },
  { value: "basic", label: "Basic authentication" },
  { value: "header", label: "Another header" },
  { value: "query", label: "A query parameter" },
];

const SMTP_ENCRYPTION = [
  { value: "", label: "By port: at once on 465, else STARTTLS" },
  { value: "false", label: "With STARTTLS" },
  { value: "true", label: "At once" },
];

export function Pair({ children }: { children: ReactNode }): ReactNode {
  return <div className="grid gap-4 sm:grid-cols-2">{children}</div>;
}

function Credential({ label }: { label: string }): ReactNode {
  return <SecretField label={label} usedFor={useWatch<Values, "name">({ name: "name" })} />;
}

function Address({ kind }: { kind: keyof typeof DEFAULT_PORTS }): ReactNode {
  return (
    <>
      <TextField required mono name="host" label="Host" />
      <NumberField name="port" label="Port" placeholder={String(DEFAULT_PORTS[kind])} />
    </>
  );
}

function SqlFields({ kind }: { kind: "postgres" | "mysql" }): ReactNode {
  return (
    <>
      <Pair>
        <Address kind={kind} />
        <TextField required mono name="database" label="Database" />
        <TextField required mono name="username" label="User name" />
      </Pair>
      <Credential label="Password" />
    </>
  );
}

function HttpFields(): ReactNode {
  const type = useWatch<Values, "auth.type">({ name: "auth.type" });
  const validate = (text: string): string | true =>
    parseHeaders(text) ? true : "Write one header to a line, as Name: value";
  return (
    <>
      <TextField
        required
        mono
        name="base_url"
        label="Base URL"
        placeholder="https://api.example.com/v1"
        hint="Scripts cannot leave it, not even by a redirect."
      />
      <Credential label="Credential" />
      <Pair>
        <SelectField name="auth.type" label="Sent as" options={AUTH_TYPES} />
        {type === "basic" && <TextField mono name="auth.username" label="User name" />}
        {type === "query" && <TextField required mono name="auth.name" label="Parameter name" />}
        {type === "header" && (
          <Pair>
            <TextField required mono name="auth.name" label="Header name" />
            <TextField optional mono name="auth.prefix" label="Prefix" />
          </Pair>
        )}
      </Pair>
      <TextareaField
        optional
        mono
        name="headers"
        label="Headers for every request"
        rows={2}
        placeholder="Accept: application/json"
        rules={{ validate }}
      />
    </>
  );
}

function SmtpFields(): ReactNode {
  const limited = useWatch<Values, "limit_recipients">({ name: "limit_recipients" });
  return (
    <>
      <Pair>
        <Address kind="smtp" />
        <TextField
          required
          name="from"
          label="Sender"
          placeholder="Portico <portico@example.com>"
        />
        <SelectField name="implicit_tls" label="Encryption begins" options={SMTP_ENCRYPTION} />
        <TextField optional mono name="username" label="User name" />
        <Credential label="Password" />
      </Pair>
      <SwitchField name="limit_recipients" label="Limit the recipients" />
      {limited && (
        <TagsField
          name="allowed_recipients"
          label="Allowed recipients"
          hint="Addresses, or @example.com for a whole domain."
        />
      )}
      <SwitchField
        name="notices"
        label="Send Portico's notices: alerts, and requests for approval"
      />
    </>
  );
}

export function KindFields({ kind }: { kind: Kind }): ReactNode {
  if (kind === "http") return <HttpFields />;
  return kind === "smtp" ? <SmtpFields /> : <SqlFields kind={kind} />;
}
