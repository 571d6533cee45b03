import type pg from "pg";
import { serialize } from "pg-protocol";
import { MAX_RESULT_BYTES, resultTooLarge } from "../sql/result";

/** What came back for a statement that was described. */
export interface Reply {
  /** False until the server has bound the statement, which it does before it runs it. */
  described: boolean;
  fields: pg.FieldDef[];
  rows: (string | null)[][];
  /** Such as `UPDATE 3`. */
  tag: string;
  parameterTypes: number[];
}

export type Replies = [Reply, ...Reply[]];

export function emptyReply(): Reply {
  return { described: false, fields: [], rows: [], tag: "", parameterTypes: [] };
}

/**
 * Several statements in one write and one answer, where `pg` would take a round trip for each.
 * After an error the server skips the rest. The `handle…` methods are `pg`'s protocol for a query.
 */
export class Exchange implements pg.Submittable {
  readonly done: Promise<Replies>;
  private readonly replies: Replies;
  private resolve!: (replies: Replies) => void;
  private reject!: (error: Error) => void;
  private connection: pg.Connection | undefined;
  private received = 0;

  /**
   * `onOverflow` must stop the stream: one row can be larger than a process can hold. A caller who
   * gives the first `reply` can see how far its statement got, also after a failure.
   */
  constructor(
    private readonly messages: readonly Buffer[],
    private readonly onOverflow: () => void,
    private reply = emptyReply(),
  ) {
    this.replies = [reply];
    this.done = new Promise((resolve, reject) => Object.assign(this, { resolve, reject }));
  }

  submit(connection: pg.Connection): void {
    this.connection = connection;
    connection.stream.on("data", this.countBytes);
    connection.on("parameterDescription", this.noteParameters);
    connection.on("noData", this.noteNoRows);
    const bytes = Buffer.concat([...this.messages, serialize.sync()]);
    // A write wakes a backend, which often takes this thread's core and leaves its caches cold. So
    // the calls of one turn of the event loop do their work first, and then write one after another.
    setImmediate(() => connection.stream.write(bytes));
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    if (this.reply.described) this.replies.push((this.reply = emptyReply()));
    this.reply.described = true;
    this.reply.fields = fields;
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    this.reply.rows.push(fields);
  }

  handleCommandComplete({ text }: { text: string }): void {
    // Only the tags that count rows end in a number, and the fixed statements count none.
    if (/\d$/.test(text)) this.reply.tag = text;
  }

  handlePortalSuspended(): void {}

  handleEmptyQuery(): void {}

  handleError(error: Error): void {
    this.detach();
    this.reject(error);
  }

  handleReadyForQuery(): void {
    this.detach();
    this.resolve(this.replies);
  }

  private readonly countBytes = (chunk: Buffer): void => {
    this.received += chunk.length;
    if (this.received <= MAX_RESULT_BYTES) return;
    this.handleError(resultTooLarge("bytes"));
    this.onOverflow();
  };

  private readonly noteParameters = ({ dataTypeIDs }: { dataTypeIDs: number[] }): void => {
    this.reply.parameterTypes = dataTypeIDs;
  };

  private readonly noteNoRows = (): void => this.handleRowDescription({ fields: [] });

  private detach(): void {
    this.connection?.stream.off("data", this.countBytes);
    this.connection?.off("parameterDescription", this.noteParameters);
    this.connection?.off("noData", this.noteNoRows);
  }
}
