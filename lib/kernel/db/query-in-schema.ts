// A pooler in transaction mode, such as PgBouncer, gives each transaction whichever session is free.
// It refuses `search_path` at start-up, and a plain SET would stay behind for another client. So the
// schema is set for each transaction, in the same write as its first statement.
import pg from "pg";
import { serialize } from "pg-protocol";

export type QueryCallback = (error: Error | undefined, result: pg.QueryResult) => void;

/** The part of `pg`'s protocol for a query that its types leave out. */
interface PlainQuery {
  text: string;
  requiresPreparation(): boolean;
  submit(connection: pg.Connection): void;
  handleCommandComplete(message: unknown, connection: pg.Connection): void;
}

const PlainQuery = pg.Query as unknown as new (
  config: pg.QueryConfig,
  callback: QueryCallback,
) => PlainQuery;

/** A fixed statement, as messages to put before or after another in one exchange. */
export function command(text: string): Buffer {
  return Buffer.concat([serialize.parse({ text }), serialize.bind(), serialize.execute()]);
}

export class QueryInSchema extends PlainQuery {
  private awaitsOwnAnswer = false;

  constructor(
    private readonly client: pg.Client,
    private readonly schema: string,
    config: pg.QueryConfig,
    callback: QueryCallback,
  ) {
    super(config, callback);
  }

  override submit(connection: pg.Connection): void {
    if (this.client.getTransactionStatus() !== "I") return super.submit(connection);
    this.awaitsOwnAnswer = true;
    const path = pg.escapeIdentifier(this.schema);
    if (!this.requiresPreparation()) {
      // SET takes no snapshot, so a BEGIN that follows may still choose its isolation level.
      this.text = `SET LOCAL search_path = ${path}; ${this.text}`;
      return super.submit(connection);
    }
    // Here SET LOCAL would work too, with a warning in the server's log each time.
    const set = `SELECT WHERE set_config('search_path', ${pg.escapeLiteral(path)}, true) IS NULL`;
    connection.stream.cork();
    process.nextTick(() => connection.stream.uncork());
    connection.stream.write(command(set));
    return super.submit(connection);
  }

  override handleCommandComplete(message: unknown, connection: pg.Connection): void {
    if (this.awaitsOwnAnswer) this.awaitsOwnAnswer = false;
    else super.handleCommandComplete(message, connection);
  }
}
