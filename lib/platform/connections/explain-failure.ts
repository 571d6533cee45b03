// Turns what a driver, OpenSSL or the network said during a test into the field to change.
import { messageOf } from "@/lib/kernel/base/errors";
import type { ConnectionSettings, SettingsOf } from "./schemas";
import { SettingError } from "./setting-error";

/** `host` and `port` stand for the URL that failed, on an HTTP connection. */
type Rule = [symptom: RegExp, field: string, advice: string];

const NETWORK: Rule[] = [
  [/ENOTFOUND|EAI_AGAIN/, "host", "No server has this name. Check the host."],
  [/ECONNREFUSED/, "port", "Nothing listens there. Check the host and the port."],
  [/E(HOST|NET)UNREACH/, "host", "There is no route to this server. Check the host."],
  [
    /ALTNAME_INVALID|does not match certificate/,
    "host",
    "The server's certificate is for another name. Change the host to a name on the certificate.",
  ],
  [
    /CERT_HAS_EXPIRED|CERT_NOT_YET_VALID|certificate (has expired|is not yet valid)/,
    "tls.mode",
    "The server's certificate is out of date. Renew it, or set TLS to accept any certificate.",
  ],
  [
    /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|self.signed cert|unable to (verify|get local issuer)/,
    "tls.ca",
    "The server's certificate is not from a trusted authority. Paste the issuer's certificate under Certificate authority.",
  ],
];

const NO_TLS = "The server does not offer TLS. Turn it on there, or set TLS to Off.";
const NEEDS_TLS = "The server requires TLS. Set TLS to verify the certificate.";
const WRONG_PASSWORD = "The server refused the sign-in. Check the user name and the password.";
const NO_DATABASE = "The user has no database of this name. Check the database.";
const NOT_TLS = /WRONG_VERSION_NUMBER|wrong version number|packet length too long/;

const BY_KIND: Record<ConnectionSettings["kind"], Rule[]> = {
  postgres: [
    [/does not support SSL/, "tls.mode", NO_TLS],
    [/28P01|SASL|password authentication failed/, "secret", WRONG_PASSWORD],
    [/3D000|no such database|permission denied for database/, "database", NO_DATABASE],
    [
      /role ".*" (does not exist|is not permitted)/,
      "username",
      "This user cannot sign in. Check the user name.",
    ],
    [
      /pg_hba\.conf.*(no encryption|SSL off)/,
      "tls.mode",
      "The server refuses this user from Portico's address without TLS. Turn TLS on, or add a line to pg_hba.conf.",
    ],
    [/(SSL|TLS).* required/, "tls.mode", NEEDS_TLS],
    [
      /pg_hba\.conf/,
      "username",
      "The server refuses this user from Portico's address. Check the user name, or add a line to pg_hba.conf.",
    ],
    [/This is Portico's own database/, "database", ""],
    [/This role could reach/, "username", ""],
  ],
  mysql: [
    [/HANDSHAKE_NO_SSL_SUPPORT|not support secure conn/, "tls.mode", NO_TLS],
    [/insecure transport/, "tls.mode", NEEDS_TLS],
    [/Unknown database|Access denied for user .* to database/, "database", NO_DATABASE],
    [/Access denied for user/, "secret", `${WRONG_PASSWORD} Some users must have TLS on.`],
    [
      /is not allowed to connect/,
      "username",
      "The server has no user for Portico's address. Create one, and check the user name.",
    ],
  ],
  smtp: [
    [
      NOT_TLS,
      "implicit_tls",
      'This port does not begin with TLS. Set "Encryption begins" to STARTTLS, or check the port.',
    ],
    [/Must issue a STARTTLS|^EAUTH.*\b538\b/i, "tls.mode", NEEDS_TLS],
    [/STARTTLS/, "tls.mode", NO_TLS],
    [/EAUTH|Missing credentials/, "secret", WRONG_PASSWORD],
    [
      /Greeting never received/,
      "implicit_tls",
      'The server sent no greeting. Check the port, and "Encryption begins".',
    ],
    [/ from: /, "from", ""],
  ],
  http: [
    [
      NOT_TLS,
      "port",
      "This port does not speak TLS. Check the port, or begin the URL with http://.",
    ],
    [
      /Invalid .*header|invalid .* header/,
      "secret",
      "A header cannot carry this credential. Enter it as one line.",
    ],
    [/must stay under/, "test_path", ""],
  ],
  signer: [],
};

const SILENCE: Rule[] = [
  [
    /ETIMEDOUT|TIMEOUT|time(d )?out|ran (past|out of)/i,
    "host",
    "The server did not answer in time. Check the host and the port, and any firewall between.",
  ],
  [
    /ECONNRESET|UND_ERR_SOCKET|HPE_|HTTPParser|terminated unexpectedly|closed the connection|closed unexpectedly|Connection lost|establishing an SSL|Invalid greeting|unexpected \w+ message from backend|SSL routines/,
    "port",
    "What answers there is not this kind of server, or it hung up. Check the port and TLS.",
  ],
];

/** Node reports a refusal by each address of a host as one error, and drivers wrap what they catch. */
function innerErrors(error: Error): unknown[] {
  return error instanceof AggregateError ? error.errors : [error.cause];
}

function symptomsOf(error: unknown): string {
  if (!(error instanceof Error)) return "";
  const { code = error.name } = error as { code?: unknown };
  return [String(code), error.message, ...innerErrors(error).map(symptomsOf)].join(" ");
}

/** A socket's error says where it was going. If that is none of the connection's URLs, it was a proxy. */
function failedAtProxy(error: unknown, settings: SettingsOf<"http">): boolean {
  if (!(error instanceof Error)) return false;
  const { hostname, port } = error as { hostname?: string; port?: number };
  const { base_url, auth } = settings;
  const isOurs = [base_url, ...(auth.type === "oauth2" ? [auth.token_url] : [])].some((address) => {
    const url = new URL(address);
    const ownPort = Number(url.port || (url.protocol === "https:" ? 443 : 80));
    return (hostname ?? url.hostname) === url.hostname && (port ?? ownPort) === ownPort;
  });
  if (!isOurs || /^Proxy (response|Authentication)/.test(error.message)) return true;
  return innerErrors(error).some((inner) => failedAtProxy(inner, settings));
}

/** Undefined when the error says nothing about the settings. */
export function explainFailure(
  error: unknown,
  settings: ConnectionSettings,
): SettingError | undefined {
  const named = error instanceof SettingError ? error : undefined;
  if (named && named.cause === undefined) return named;
  const { kind } = settings;
  if (kind === "http" && failedAtProxy(error, settings)) {
    const advice = "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY in the server's environment.";
    return new SettingError(undefined, `The proxy cannot be reached, or refused. ${advice}`);
  }
  const symptoms = symptomsOf(error);
  const rule = [...NETWORK, ...BY_KIND[kind], ...SILENCE].find(([each]) => each.test(symptoms));
  if (!rule) return named;
  const [, field, advice] = rule;
  if (kind !== "http" || (field !== "host" && field !== "port")) {
    return new SettingError(field, advice || messageOf(error));
  }
  const [url, label] = named ? ["auth.token_url", "Token URL"] : ["base_url", "Base URL"];
  return new SettingError(url, `${label}: ${advice}`);
}
