import type { Data } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import type { SqlResult } from "./sql/result";

/** What a test showed. `partly` is for one that could not check the credential. */
export type Proof = string | { partly: string };

/** The live side of a connection. Each call stops what it is doing when its signal aborts. */
interface BaseDriver {
  /** Signs in and changes nothing. It describes what answered. */
  test(signal: StopSignal): Promise<Proof>;
  close(): void;
}

export interface SqlStatement {
  sql: string;
  params?: DataDict;
}

/** Runs one statement of a transaction. With `read`, it must look like a query. */
export type RunSql = (statement: SqlStatement, access: "read" | "write") => Promise<SqlResult>;

/** What a database needs to tell later whether a transaction was committed. */
export type TransactionIdentity = { transaction: string; server?: string; epoch?: string };

/**
 * Awaited just before a write takes effect, and if it rejects, the write does not. It is given no
 * identity or results when `didCommit` could not tell what became of the write.
 */
export type BeforeCommit = (
  identity: TransactionIdentity | undefined,
  results: SqlResult[],
  /** The write's server also holds Portico's own database, so one log orders the commits of both. */
  sharesLog?: boolean,
) => Promise<void>;

export interface SqlDriver extends BaseDriver {
  readonly family: "sql";
  /** Selects `schema`, `table`, `column`, `type` and `nullable` for each column, in order. */
  readonly columnsQuery: string;
  query(statement: SqlStatement, signal: StopSignal): Promise<SqlResult>;
  /** All in one transaction. */
  execute(
    statements: readonly SqlStatement[],
    signal: StopSignal,
    beforeCommit?: BeforeCommit,
  ): Promise<SqlResult[]>;
  /** Keeps one session for `work`. It commits when `work` resolves, and rolls back if it rejects. */
  transact(
    work: (run: RunSql) => Promise<void>,
    signal: StopSignal,
    beforeCommit?: BeforeCommit,
  ): Promise<void>;
  /** Whether a transaction was committed. Undefined when the database can no longer tell. */
  didCommit?(identity: TransactionIdentity, signal: StopSignal): Promise<boolean | undefined>;
}

export interface HttpCall {
  method: string;
  path: string;
  query: [string, string][];
  headers: Record<string, string>;
  body?: string | Uint8Array;
  /** The type that follows from how the body was given, for when no header names one. */
  bodyType?: string;
}

export function isReadMethod(method: string): boolean {
  return method === "GET" || method === "HEAD";
}

/** Whether a request may be sent again when nobody knows what became of it. */
export function isRepeatable({ method, headers }: Pick<HttpCall, "method" | "headers">): boolean {
  return (method !== "POST" && method !== "PATCH") || Boolean(headers["idempotency-key"]?.trim());
}

export type HttpAnswer = {
  status: number;
  headers: DataDict;
  body: string | Uint8Array;
  json: Data;
  /** The bytes of a text, where they are not simply its UTF-8. */
  content?: Uint8Array;
};

export interface HttpDriver extends BaseDriver {
  readonly family: "http";
  request(call: HttpCall, signal: StopSignal): Promise<HttpAnswer>;
}

export interface Attachment {
  filename: string;
  contentType: string;
  body: Uint8Array;
}

export interface Mail {
  to: readonly string[];
  cc?: readonly string[];
  bcc?: readonly string[];
  replyTo?: string;
  subject: string;
  text?: string;
  html?: string;
  attachments?: readonly Attachment[];
}

export type MailReceipt = { message_id: string; accepted: string[]; rejected: string[] };

export interface MailDriver extends BaseDriver {
  readonly family: "smtp";
  send(mail: Mail, signal: StopSignal): Promise<MailReceipt>;
}

export interface SignerDriver extends BaseDriver {
  readonly family: "signer";
  sign(data: Uint8Array): Promise<Buffer>;
  /** `claims` is JSON text. */
  jwt(claims: string, header: Record<string, unknown>): Promise<string>;
}

export type Driver = SqlDriver | HttpDriver | MailDriver | SignerDriver;
export type Family = Driver["family"];
export type DriverOf<Wanted extends Family> = Extract<Driver, { family: Wanted }>;
