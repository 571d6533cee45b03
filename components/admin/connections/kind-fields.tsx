"use client";
import type { ReactNode } from "react";
import { useWatch } from "react-hook-form";
import {
  NumberField,
  SelectField,
  SwitchField,
  TagsField,
  TextField,
} from "@/components/ui/form-fields";
import { DEFAULT_PORTS, type Kind, type Values } from "./connection-values";
import { CredentialField } from "./credential-field";
import { HttpFields } from "./http-fields";
import { Pair } from "./pair";

const ALGORITHMS = ["HMAC-SHA256", "RS256", "ES256", "Ed25519"];

const KEY_ENCODINGS = [
  { value: "text", label: "Text" },
  { value: "base64", label: "Base64" },
  { value: "hex", label: "Hex" },
];

const SMTP_ENCRYPTION = [
  { value: "", label: "By port: at once on 465, else STARTTLS" },
  { value: "false", label: "With STARTTLS" },
  { value: "true", label: "At once" },
];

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
      <CredentialField label="Password" />
    </>
  );
}

function SignerFields(): ReactNode {
  const isShared = useWatch<Values, "algorithm">({ name: "algorithm" }) === "HMAC-SHA256";
  return (
    <>
      <Pair>
        <SelectField name="algorithm" label="Algorithm" options={ALGORITHMS} />
        <TextField optional mono name="key_id" label="Key ID" hint="The kid in a JWT's header." />
      </Pair>
      <CredentialField label="Key" paste={isShared ? undefined : "-----BEGIN PRIVATE KEY-----"} />
      {isShared && (
        <Pair>
          <SelectField name="key_encoding" label="Key's encoding" options={KEY_ENCODINGS} />
        </Pair>
      )}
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
      </Pair>
      <CredentialField label="Password" />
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
  if (kind === "signer") return <SignerFields />;
  return kind === "smtp" ? <SmtpFields /> : <SqlFields kind={kind} />;
}
