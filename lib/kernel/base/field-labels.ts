/*
 * A message that names a setting is read both by people, who know it by its label on a form, and by
 * programs and agents, which know it by its field in the API. So the message gives both, and the
 * portal shows the label alone, as a link to its form. This file is safe in a browser.
 */

const SECRETS = "/admin/secrets";
const BOT_CHECK = "/admin/settings/bot-check";
const MCP = "/admin/settings/mcp";
const ENDPOINT = "/automations/{id}/endpoint";

export interface FieldLabel {
  label: string;
  /** Where its form is. `{id}` is the script that is open. Absent when it is beside the message. */
  page?: string;
}

const FIELD_LABELS = {
  allow_writes: { label: "Allow writes" },
  update_libraries: { label: "Update libraries" },
  allow_connections: { label: "Allowed for", page: SECRETS },
  allow_public_without_check: {
    label: "Let public endpoints answer with no check",
    page: BOT_CHECK,
  },
  site_key: { label: "Site key", page: BOT_CHECK },
  secret_name: { label: "Secret key", page: BOT_CHECK },
  "providers.scripting": { label: "Declared tools", page: MCP },
  readOnly: { label: "Read-only", page: MCP },
  mutationAllowlist: { label: "Allowed mutations", page: MCP },
  allowed_origins: { label: "Allowed origins", page: ENDPOINT },
  allowed_roles: { label: "Allowed roles", page: ENDPOINT },
  capture_failures: { label: "Keep the requests that fail", page: ENDPOINT },
  response_schema: { label: "Response schema", page: ENDPOINT },
} satisfies Record<string, FieldLabel>;

type Field = keyof typeof FIELD_LABELS;

/** For a message: `"Allow writes" (allow_writes)`. */
export function labelled(field: Field): string {
  return `"${FIELD_LABELS[field].label}" (${field})`;
}

const BY_MENTION = new Map<string, FieldLabel>(
  Object.entries(FIELD_LABELS).map(([field, label]) => [labelled(field as Field), label]),
);

/** Cuts a message into its plain text and the settings that `labelled` put into it. */
export function splitAtLabels(message: string): (string | FieldLabel)[] {
  return message
    .split(/("[A-Z][\w -]{1,50}" \([\w.]{1,40}\))/)
    .map((it) => BY_MENTION.get(it) ?? it);
}

/** The message for a place that can hold no link. */
export function withLabelsOnly(message: string): string {
  return splitAtLabels(message)
    .map((part) => (typeof part === "string" ? part : `“${part.label}”`))
    .join("");
}
