import type { Input, Item } from "@/components/api/client";

export type Connection = Item<"GET /admin/connections">;
export type Configured = Exclude<Connection, { kind: "local" }>;
export type Kind = Configured["kind"];

type Settings = Input<"PUT /admin/connections/{name}">;
type Http = Extract<Configured, { kind: "http" }>;
type HttpAuth = Http["auth"];
type Signer = Extract<Configured, { kind: "signer" }>;

export const KIND_LABELS: Record<Connection["kind"], string> = {
  local: "PostgreSQL",
  postgres: "PostgreSQL",
  mysql: "MySQL",
  http: "HTTP",
  smtp: "SMTP",
  signer: "Signer",
};

export const DEFAULT_PORTS = { postgres: 5432, mysql: 3306, smtp: 587 };

/** The fields of every kind together, so that changing the kind keeps what was typed. */
export interface Values {
  kind: Kind;
  name: string;
  description: string;
  secret_name: string | null;
  /** A new password or key. With the refresh-token grant, it is the refresh token. */
  secret: string;
  /** Beside a refresh token. */
  client_secret: string;
  pool_size: number;
  timeout_seconds: number;
  tls: Http["tls"];
  host: string;
  port: number | null;
  database: string;
  username: string | null;
  default: boolean;
  base_url: string;
  test_path: string;
  auth: {
    type: HttpAuth["type"];
    username: string;
    name: string;
    prefix: string;
    token_url: string;
    client_id: string;
    scope: string;
    audience: string | null;
    subject: string | null;
  };
  grant: NonNullable<Http["grant"]>;
  /** One `Name: value` to a line. */
  headers: string;
  from: string;
  implicit_tls: string;
  limit_recipients: boolean;
  allowed_recipients: string[] | null;
  notices: boolean;
  algorithm: Signer["algorithm"];
  key_encoding: Signer["key_encoding"];
  key_id: string | null;
}

const BLANK: Values = {
  kind: "postgres",
  name: "",
  description: "",
  secret_name: null,
  secret: "",
  client_secret: "",
  pool_size: 10,
  timeout_seconds: 60,
  tls: { mode: "verify", ca: null },
  host: "",
  port: null,
  database: "",
  username: "",
  default: false,
  base_url: "",
  test_path: "",
  auth: {
    type: "bearer",
    username: "",
    name: "",
    prefix: "",
    token_url: "",
    client_id: "",
    scope: "",
    audience: null,
    subject: null,
  },
  grant: "client_credentials",
  headers: "",
  from: "",
  implicit_tls: "",
  limit_recipients: false,
  allowed_recipients: [],
  notices: false,
  algorithm: "HMAC-SHA256",
  key_encoding: "text",
  key_id: null,
};

export function isSql(connection: Connection): connection is Connection & { default: boolean } {
  return "default" in connection;
}

export function toValues(read: Connection | undefined): Values {
  if (!read || read.kind === "local") return BLANK;
  const { updated_at, problems, ...connection } = read;
  if (connection.kind === "http") {
    const lines = Object.entries(connection.headers).map(([name, value]) => `${name}: ${value}`);
    const auth = { ...BLANK.auth, ...connection.auth };
    return { ...BLANK, ...connection, auth, headers: lines.join("\n") };
  }
  if (connection.kind === "smtp") {
    return {
      ...BLANK,
      ...connection,
      implicit_tls: String(connection.implicit_tls ?? ""),
      limit_recipients: connection.allowed_recipients !== null,
    };
  }
  return { ...BLANK, ...connection };
}

/** Undefined when a line is not a header. */
export function parseHeaders(text: string): Record<string, string> | undefined {
  const headers: [string, string][] = [];
  for (const line of text.split("\n").filter((line) => line.trim())) {
    const colon = line.indexOf(":");
    if (colon < 1) return undefined;
    headers.push([line.slice(0, colon).trim(), line.slice(colon + 1).trim()]);
  }
  return Object.fromEntries(headers);
}

function toAuth({ type, username, name, prefix, ...oauth }: Values["auth"]): HttpAuth {
  if (type === "oauth2") {
    return { type, ...oauth, audience: oauth.audience || null, subject: oauth.subject || null };
  }
  if (type === "basic") return { type, username };
  if (type === "header") return { type, name, prefix };
  return type === "query" ? { type, name } : { type };
}

/** Undefined keeps the stored one. */
function toSecret({ kind, auth, grant, secret, client_secret }: Values): string | undefined {
  if (kind !== "http" || auth.type !== "oauth2" || grant !== "refresh_token")
    return secret || undefined;
  if (!secret && !client_secret) return undefined;
  return JSON.stringify({
    refresh_token: secret || undefined,
    client_secret: client_secret || undefined,
  });
}

export function toSettings(values: Values): Settings {
  const { kind, name, description, pool_size, timeout_seconds, tls, host, database } = values;
  const named = {
    name,
    description,
    secret_name: values.secret_name || null,
    secret: toSecret(values),
  };
  if (kind === "signer") {
    const { algorithm, key_encoding, key_id } = values;
    return { ...named, kind, algorithm, key_encoding, key_id: key_id || null };
  }
  const common = {
    ...named,
    pool_size,
    timeout_seconds,
    tls: { mode: tls.mode, ca: (tls.mode === "verify" && tls.ca) || null },
  };
  if (kind === "http") {
    const headers = parseHeaders(values.headers);
    const { base_url, test_path } = values;
    return { ...common, kind, base_url, test_path, auth: toAuth(values.auth), headers };
  }
  const server = { ...common, host, port: values.port ?? DEFAULT_PORTS[kind] };
  if (kind !== "smtp") {
    return { ...server, kind, database, username: values.username ?? "", default: values.default };
  }
  return {
    ...server,
    kind,
    username: values.username || null,
    from: values.from,
    implicit_tls: values.implicit_tls ? values.implicit_tls === "true" : null,
    allowed_recipients: values.limit_recipients ? (values.allowed_recipients ?? []) : null,
    notices: values.notices,
  };
}
