import type { Socket } from "node:net";
import { promisify } from "node:util";
import mysql from "mysql2";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import { interruptible } from "../deadline";
import type { Pooled } from "../pool";
import type { BoundSql } from "../sql/bind";
import {
  MAX_RESULT_BYTES,
  MAX_ROWS,
  resultTooLarge,
  type SqlResult,
  toResult,
} from "../sql/result";
import { withCasts } from "./places";
import { type Cell, encode, toColumn } from "./values";
import { type TableColumn, timesAmong } from "./zoned-times";

const NO_SUCH_TABLE = /NO_SUCH_TABLE|BAD_DB|ACCESS_DENIED|WRONG_TABLE_NAME|UNKNOWN_TABLE/;

/** MySQL cannot prepare some others, such as CREATE PROCEDURE. With no values, none needs to be. */
const ALWAYS_PREPARED =
  /^(select|with|values|table|show|explain|describe|desc|insert|update|delete|replace|call)\b/;

type Row = (Cell | null)[];

interface Reply {
  /** A procedure sends one for each SELECT that it runs. */
  tables: { fields: mysql.FieldPacket[]; rows: Row[] }[];
  changed: number;
}

function resultOf({ tables, changed }: Reply): SqlResult {
  const results = tables.map(({ fields, rows }) =>
    toResult(fields.map(toColumn), rows, rows.length),
  );
  const last = results.at(-1) ?? toResult([], [], changed);
  return results.length > 1 ? { ...last, results } : last;
}

/** One connection to MySQL or MariaDB. */
export class Session implements Pooled {
  usable = true;
  private readonly connection: mysql.Connection;
  /** Fails the statement under way. */
  private fail: (error: unknown) => void = () => {};

  constructor(private readonly options: mysql.ConnectionOptions) {
    this.connection = mysql.createConnection(options);
    this.connection.on("error", (error) => this.end(error));
  }

  async open(): Promise<this> {
    await promisify(this.connection.connect.bind(this.connection))();
    return this;
  }

  /** Runs one of the driver's own statements. */
  command(sql: string, signal: StopSignal): Promise<void> {
    return this.attend(signal, (resolve, reject) => {
      this.connection.query(sql, (error) => (error ? reject(error) : resolve()));
    });
  }

  /** Signing in again is the one reset that also undoes USE and SET ROLE. */
  reset(signal: StopSignal): Promise<void> {
    return this.attend(signal, (resolve, reject) => {
      this.connection.changeUser({}, (error) => (error ? reject(error) : resolve()));
    });
  }

  async run(bound: BoundSql, signal: StopSignal): Promise<SqlResult> {
    const times = await timesAmong(bound, (table) => this.columnsOf(table, signal));
    const encoded = bound.parameters.map((parameter) => encode(parameter, bound.code));
    const values = encoded.map(({ value }, index) => times[index] ?? value);
    const types = encoded.map(({ type }) => type);
    const text = withCasts(bound.text, types);
    let received = 0;
    const countBytes = (chunk: Buffer): void => {
      received += chunk.length;
      if (received > MAX_RESULT_BYTES) this.abandon(resultTooLarge("bytes"));
    };
    const { socket } = this;
    socket.on("data", countBytes);
    try {
      return resultOf(await this.collect({ ...bound, text }, values, signal));
    } finally {
      socket.off("data", countBytes);
    }
  }

  close(): void {
    this.usable = false;
    this.connection.destroy();
    this.socket.destroy();
  }

  private get socket(): Socket {
    return (this.connection as mysql.Connection & { stream: Socket }).stream;
  }

  /** None for a name that is no table, such as that of a WITH clause. */
  private columnsOf(table: string, signal: StopSignal): Promise<TableColumn[]> {
    return this.attend(signal, (resolve, reject) => {
      this.connection.query<mysql.RowDataPacket[]>(`SHOW COLUMNS FROM ${table}`, (error, rows) => {
        if (error) return NO_SUCH_TABLE.test(error.code) ? resolve([]) : reject(error);
        const visible = rows.filter((row) => !/INVISIBLE/.test(String(row.Extra)));
        resolve(visible.map((row) => ({ name: String(row.Field), type: String(row.Type) })));
      });
    });
  }

  /** Rows are taken one at a time, so that a result past the cap is never held whole. */
  private collect(
    { text, code }: BoundSql,
    values: mysql.ExecuteValues[],
    signal: StopSignal,
  ): Promise<Reply> {
    return this.attend(signal, (resolve, reject) => {
      const reply: Reply = { tables: [], changed: 0 };
      let count = 0;
      const options = { sql: text, rowsAsArray: true };
      const isPrepared = values.length > 0 || ALWAYS_PREPARED.test(code);
      (isPrepared ? this.connection.execute(options, values) : this.connection.query(options))
        .on("fields", (fields: mysql.FieldPacket[] | undefined) => {
          if (fields) reply.tables.push({ fields, rows: [] });
        })
        .on("result", (row: Row | mysql.ResultSetHeader) => {
          if (!Array.isArray(row)) reply.changed = row.affectedRows;
          else if (++count > MAX_ROWS) this.abandon(resultTooLarge("rows"));
          else reply.tables.at(-1)?.rows.push(row);
        })
        .on("error", reject)
        .on("end", () => resolve(reply));
    });
  }

  private async attend<Result = void>(
    signal: StopSignal,
    start: (resolve: (result: Result) => void, reject: (error: unknown) => void) => void,
  ): Promise<Result> {
    signal.throwIfAborted();
    const work = new Promise<Result>((resolve, reject) => start(resolve, (this.fail = reject)));
    return interruptible(work, signal, () => this.abandon(signal.reason));
  }

  private end(reason: unknown): void {
    this.fail(reason);
    this.close();
  }

  /** The server goes on with a statement whose client has left, until another kills it. */
  private abandon(reason: unknown): void {
    if (!this.usable) return;
    const { threadId } = this.connection;
    this.end(reason);
    const killer = mysql.createConnection(this.options).on("error", () => {});
    killer.query(`KILL ${threadId}`, () => killer.destroy());
  }
}
