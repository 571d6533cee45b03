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
import { type Cell, encode, toColumn } from "./values";
import { type TableColumn, timesAmong } from "./zoned-times";

const NO_SUCH_TABLE = /NO_SUCH_TABLE|BAD_DB|ACCESS_DENIED|WRONG_TABLE_NAME|UNKNOWN_TABLE/;

interface Reply {
  fields: mysql.FieldPacket[];
  rows: (Cell | null)[][];
  changed: number;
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

  async run({ text, parameters }: BoundSql, signal: StopSignal): Promise<SqlResult> {
    const times = await timesAmong({ text, parameters }, (table) => this.columnsOf(table, signal));
    const values = parameters.map((parameter, index) => times[index] ?? encode(parameter));
    let received = 0;
    const countBytes = (chunk: Buffer): void => {
      received += chunk.length;
      if (received > MAX_RESULT_BYTES) this.abandon(resultTooLarge("bytes"));
    };
    const { socket } = this;
    socket.on("data", countBytes);
    try {
      const { fields, rows, changed } = await this.collect(text, values, signal);
      return toResult(fields.map(toColumn), rows, fields.length > 0 ? rows.length : changed);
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
  private collect(sql: string, values: mysql.ExecuteValues[], signal: StopSignal): Promise<Reply> {
    return this.attend(signal, (resolve, reject) => {
      const reply: Reply = { fields: [], rows: [], changed: 0 };
      this.connection
        .execute({ sql, rowsAsArray: true }, values)
        .on("fields", (fields: mysql.FieldPacket[] | undefined) => {
          // Of a procedure's several results, the last is the answer.
          if (fields) Object.assign(reply, { fields, rows: [] });
        })
        .on("result", (row: Reply["rows"][number] | mysql.ResultSetHeader) => {
          if (!Array.isArray(row)) reply.changed = row.affectedRows;
          else if (reply.rows.push(row) > MAX_ROWS) this.abandon(resultTooLarge("rows"));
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
