import type { Socket } from "node:net";
import { promisify } from "node:util";
import mysql from "mysql2";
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
  command(sql: string, signal: AbortSignal): Promise<void> {
    return this.attend(signal, (resolve, reject) => {
      this.connection.query(sql, (error) => (error ? reject(error) : resolve()));
    });
  }

  /** Signing in again is the one reset that also undoes USE and SET ROLE. */
  reset(signal: AbortSignal): Promise<void> {
    return this.attend(signal, (resolve, reject) => {
      this.connection.changeUser({}, (error) => (error ? reject(error) : resolve()));
    });
  }

  async run({ text, parameters }: BoundSql, signal: AbortSignal): Promise<SqlResult> {
    const values = parameters.map(encode);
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

  /** What the server warned of in the last statement. */
  warnings(signal: AbortSignal): Promise<string> {
    return this.attend(signal, (resolve, reject) => {
      this.connection.query<mysql.RowDataPacket[]>("SHOW WARNINGS", (error, rows) =>
        error ? reject(error) : resolve(rows.map((row) => String(row.Message)).join("\n")),
      );
    });
  }

  /**
   * Whether the transaction has written to a table that cannot roll back, such as MyISAM's. The
   * server tells only by warning of a rollback, so this makes one that undoes nothing.
   */
  async hasLastingChanges(signal: AbortSignal): Promise<boolean> {
    await this.command("SAVEPOINT portico_probe", signal);
    return this.attend(signal, (resolve, reject) => {
      this.connection.query<mysql.ResultSetHeader>("ROLLBACK TO portico_probe", (error, result) =>
        error ? reject(error) : resolve(result.warningStatus > 0),
      );
    });
  }

  close(): void {
    this.usable = false;
    this.connection.destroy();
    this.socket.destroy();
  }

  private get socket(): Socket {
    return (this.connection as mysql.Connection & { stream: Socket }).stream;
  }

  /** Rows are taken one at a time, so that a result past the cap is never held whole. */
  private collect(sql: string, values: mysql.ExecuteValues[], signal: AbortSignal): Promise<Reply> {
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
    signal: AbortSignal,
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
