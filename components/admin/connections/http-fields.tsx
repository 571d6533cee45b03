"use client";
import { type ReactNode, useEffect } from "react";
import { useFormContext, useWatch } from "react-hook-form";
import { SelectField, TextareaField, TextField } from "@/components/ui/form-fields";
import { parseHeaders, type Values } from "./connection-values";
import { CredentialField } from "./credential-field";
import { Pair } from "./pair";

const AUTH_TYPES = [
  { value: "bearer", label: "Authorization: Bearer" },
  { value: "basic", label: "Basic authentication" },
  { value: "header", label: "Another header" },
  { value: "query", label: "A query parameter" },
  { value: "path", label: "A secret address, as a Slack webhook has" },
  { value: "oauth2", label: "OAuth 2.0" },
];

const GRANTS = [
  { value: "client_credentials", label: "Client credentials" },
  { value: "refresh_token", label: "Refresh token" },
  { value: "jwt_bearer", label: "Service account (JWT assertion)" },
];

/** A Google key file names its token URL. */
function tokenUrlIn(keyFile: string): string | undefined {
  try {
    return (JSON.parse(keyFile) as { token_uri?: string }).token_uri;
  } catch {
    return undefined;
  }
}

function OAuthFields(): ReactNode {
  const { formState, getValues, setValue } = useFormContext<Values>();
  const [grant, secret, secretName] = useWatch<Values, ["grant", "secret", "secret_name"]>({
    name: ["grant", "secret", "secret_name"],
  });
  const tokenUrl = tokenUrlIn(secret);
  useEffect(() => {
    if (tokenUrl && !getValues("auth.token_url")) setValue("auth.token_url", tokenUrl);
  }, [tokenUrl, getValues, setValue]);
  // The grant follows from the stored secret, so only a new secret can change it.
  const saved = formState.defaultValues;
  const required = !secretName || (secretName === saved?.secret_name && grant !== saved.grant);
  const rules = { validate: (text: string) => !required || !!text || "This field is required" };
  const isAssertion = grant === "jwt_bearer";
  return (
    <>
      {grant === "client_credentials" && <CredentialField label="Client secret" rules={rules} />}
      {grant === "refresh_token" && <CredentialField label="Refresh token" rules={rules} />}
      {isAssertion && (
        <CredentialField
          label="Key file"
          paste="Google's JSON key file, or a PEM private key"
          rules={rules}
        />
      )}
      <TextField required mono name="auth.token_url" label="Token URL" />
      <Pair>
        <TextField
          mono
          name="auth.client_id"
          label="Client ID"
          rules={{ validate: (id: string) => isAssertion || !!id || "This field is required" }}
          hint={isAssertion && "A Google key file needs none."}
        />
        <TextField optional mono name="auth.scope" label="Scope" />
        {grant === "refresh_token" ? (
          <TextField
            optional
            name="client_secret"
            label="Client secret"
            type="password"
            autoComplete="new-password"
            hint={secretName && "Leave it empty to keep the stored one."}
          />
        ) : (
          <TextField optional mono name="auth.audience" label="Audience" />
        )}
        {isAssertion && (
          <TextField
            optional
            mono
            name="auth.subject"
            label="Subject"
            hint="The user to act for."
          />
        )}
      </Pair>
    </>
  );
}

export function HttpFields(): ReactNode {
  const type = useWatch<Values, "auth.type">({ name: "auth.type" });
  const validate = (text: string): string | true =>
    parseHeaders(text) ? true : "Write one header to a line, as Name: value";
  return (
    <>
      <Pair>
        <TextField
          required
          mono
          name="base_url"
          label="Base URL"
          placeholder="https://api.example.com/v1"
          hint="Scripts cannot leave it, not even by a redirect."
        />
        <TextField
          optional
          mono
          name="test_path"
          label="Test path"
          placeholder="/me"
          hint="The test reads it. Choose one that needs a sign-in."
        />
        <SelectField name="auth.type" label="Sign in with" options={AUTH_TYPES} />
        {type === "basic" && <TextField mono name="auth.username" label="User name" />}
        {type === "query" && <TextField required mono name="auth.name" label="Parameter name" />}
        {type === "header" && (
          <Pair>
            <TextField required mono name="auth.name" label="Header name" />
            <TextField optional mono name="auth.prefix" label="Prefix" />
          </Pair>
        )}
        {type === "oauth2" && <SelectField name="grant" label="Grant" options={GRANTS} />}
      </Pair>
      {type === "oauth2" ? (
        <OAuthFields />
      ) : (
        <CredentialField label={type === "path" ? "Whole address" : "Credential"} />
      )}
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
