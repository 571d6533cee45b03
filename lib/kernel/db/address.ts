// A `postgres://` address, read as `psql` reads it. Left to itself, `pg` takes every `sslmode` but
// `disable` for `verify-full`, and makes one attempt where `prefer` and `allow` call for two.
import pg from "pg";
import { parse, toClientConfig } from "pg-connection-string";
import { messageOf } from "@/lib/kernel/base/errors";

export interface Address {
  /** The ways to connect, to be tried in order. They differ in TLS alone. */
  attempts: pg.ClientConfig[];
  /** From `?schema=`. Without it, the role's own search path holds. */
  schema?: string;
}

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const NO_TLS_THERE = "The server does not support SSL connections";
const CERTIFICATE_FAULT = /CERT|UNABLE_TO_VERIFY/;

function sslModeOf(params: URLSearchParams): string {
  // `ssl` and `no-verify` are how addresses written for `pg` say it.
  const ssl = params.get("ssl");
  const namesTls = ["sslrootcert", "sslcert", "sslnegotiation"].some((name) => params.has(name));
  if (ssl === "0" || ssl === "false") return params.get("sslmode") ?? "disable";
  const implied = ssl === "no-verify" ? "require" : ssl || namesTls ? "verify-full" : undefined;
  const mode = params.get("sslmode") ?? implied ?? (process.env.PGSSLMODE || "prefer");
  return mode === "no-verify" ? "require" : mode;
}

/** Throws an error that says what to write, and never quotes the password. */
export function parseAddress(url: string): Address {
  const [base, ...query] = url.split("?");
  const params = new URLSearchParams(query.join("?"));
  let mode = sslModeOf(params);
  if (!SSL_MODES.includes(mode)) {
    throw new Error(`sslmode must be one of ${SSL_MODES.join(", ")}, not "${mode}"`);
  }
  if (params.get("sslrootcert") === "system") {
    params.delete("sslrootcert");
    mode = "verify-full";
  }
  if (mode === "verify-ca" && !params.has("sslrootcert")) {
    throw new Error("sslmode=verify-ca needs sslrootcert=FILE, with the authority's certificate");
  }
  const schema = params.get("schema") || undefined;
  for (const name of ["schema", "ssl", "uselibpqcompat"]) params.delete(name);
  params.set("sslmode", mode === "allow" ? "prefer" : mode);

  const secure = toClientConfig(parse(`${base}?${params.toString()}`, { useLibpqCompat: true }));
  const plain = { ...secure, ssl: false };
  // A Unix socket has no TLS, whatever the mode.
  if (secure.host?.startsWith("/")) return { attempts: [plain], schema };
  if (mode === "prefer") return { attempts: [secure, plain], schema };
  return { attempts: mode === "allow" ? [plain, secure] : [secure], schema };
}

/** Connects in the first way that the server accepts. Only its refusal leads to a second try. */
export async function connectFirst<Link>(
  { attempts }: Address,
  connect: (config: pg.ClientConfig) => Promise<Link>,
): Promise<Link> {
  let refusal: unknown;
  for (const config of attempts) {
    try {
      return await connect(config);
    } catch (error) {
      const lacksTls = messageOf(error) === NO_TLS_THERE;
      if (!lacksTls && !(error instanceof pg.DatabaseError)) throw error;
      // The encrypted attempt's reason is the real one, such as a wrong password.
      if (!refusal || (config.ssl && !lacksTls) || messageOf(refusal) === NO_TLS_THERE) {
        refusal = error;
      }
    }
  }
  throw refusal;
}

/** Why an address could not be reached, with what to write in it where TLS is the cause. */
export function whyUnreachable(error: unknown): string {
  const reason =
    error instanceof AggregateError ? error.errors.map(messageOf).join("; ") : messageOf(error);
  if (reason === NO_TLS_THERE) return `${reason}. Write sslmode=prefer to connect without TLS.`;
  if (!CERTIFICATE_FAULT.test(String((error as NodeJS.ErrnoException).code))) return reason;
  return (
    `${reason}. Name the authority's certificate with sslrootcert=FILE and the host as its ` +
    "certificate does, or write sslmode=require alone to encrypt without checking."
  );
}
