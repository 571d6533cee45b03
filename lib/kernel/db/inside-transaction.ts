// Services open and commit their own transactions. To make many of their operations one
// transaction, they are given a database whose only connection is already inside it, and on which
// their transactions become savepoints.
import pg from "pg";
import type { Logger } from "@/lib/kernel/telemetry/logger";
import { Database, END_IF_ABANDONED } from "./database";
import { withTransaction } from "./with-transaction";

const AS_SAVEPOINT = new Map([
  ["BEGIN", "SAVEPOINT nested"],
  ["COMMIT", "RELEASE nested"],
  ["ROLLBACK", "ROLLBACK TO nested; RELEASE nested"],
]);

type Query = string | pg.QueryConfig;
type Done = (error?: Error) => void;

/** A pool's client that opens nothing, and sends its queries through `outer`. */
function clientInside(outer: pg.ClientBase): new () => pg.ClientBase {
  const send = outer.query.bind(outer) as (query: Query, ...rest: unknown[]) => unknown;
  return class extends pg.Client {
    constructor() {
      super();
      Object.assign(this, {
        connect: (done: Done) => process.nextTick(done),
        end: (done?: Done) => done?.(),
        ref() {},
        unref() {},
        query(query: Query, ...rest: unknown[]) {
          const config = typeof query === "string" ? { text: query } : query;
          return send({ ...config, text: AS_SAVEPOINT.get(config.text) ?? config.text }, ...rest);
        },
      });
    }
  };
}

/** Commits all that `work` does through its database, or none. Nobody else sees it before that. */
export function insideTransaction<Result>(
  db: Database,
  log: Logger,
  work: (inner: Database) => Promise<Result>,
): Promise<Result> {
  return withTransaction(db.pool, async (outer) => {
    if (!db.embedded) await outer.query(END_IF_ABANDONED);
    // Like the embedded database, it has one connection and no other writer.
    const inner = new Database({ Client: clientInside(outer) }, true, log, db.schema);
    const result = await work(inner).finally(() => inner.close());
    // After an error that `work` swallowed this throws, where COMMIT would quietly roll back.
    await outer.query("SELECT");
    return result;
  });
}
