import type { Data } from "@/lib/kernel/data/data";
import type { DataDict } from "@/lib/kernel/data/dict";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import type { SqlResult } from "./sql/result";

/** The live side of a connection. Each call stops what it is doing when its signal aborts. */
interface BaseDriver {
  /** Signs in and changes nothing. It describes what answered. */
  test(signal: StopSignal): Promise<string>;
  close(): void;
}

export interface SqlStatement {
  sql: string;
  params?: DataDict;
}

export interface SqlDriver extends BaseDriver {
  readonly family: "sql";
  /** Selects `schema`, `table`, `column`, `type` and `nullable` for each column, in order. */
  readonly columnsQuery: string;
  query(statement: SqlStatement, signal: StopSignal): Promise<SqlResult>;
  /** All in one transaction. */
  execute(statements: readonly SqlStatement[], signal: StopSignal): Promise<SqlResult[]>;
}

export interface HttpCall {
  method: string;
  path: string;
  query: [string, string][];
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

export function isReadMethod(method: string): boolean {
  return method === "GET" || method === "HEAD";
}

export type HttpAnswer = {
  status: number;
  headers: DataDict;
  body: string | Uint8Array;
  json: Data;
};

export interface HttpDriver extends BaseDriver {
  readonly family: "http";
  request(call: HttpCall, signal: StopSignal): Promise<HttpAnswer>;
}

export interface Mail {
  to: readonly string[];
  cc?: readonly string[];
  replyTo?: string;
  subject: string;
  text: string;
}

export type MailReceipt = { message_id: string; accepted: string[]; rejected: string[] };

export interface MailDriver extends BaseDriver {
  readonly family: "smtp";
  send(mail: Mail, signal: StopSignal): Promise<MailReceipt>;
}

export type Driver = SqlDriver | HttpDriver | MailDriver;
export type Family = Driver["family"];
export type DriverOf<Wanted extends Family> = Extract<Driver, { family: Wanted }>;
