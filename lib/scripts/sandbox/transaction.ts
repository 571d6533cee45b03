// `platform.transaction`, as a `with` block and around a function.
import type { Data } from "@/lib/kernel/data/data";
import { dictGet, isDict } from "@/lib/kernel/data/dict";
import { askHost } from "@/lib/engine/executor/task-execution";
import {
  builtin,
  call,
  defineMethods,
  Exception,
  halt,
  hold,
  isPython,
  Obj,
  type Outcome,
  run,
  type Steps,
  Type,
  typeError,
  type Value,
} from "@/lib/engine/language";
import {
  SQL_BEGIN,
  SQL_COMMIT,
  SQL_ROLLBACK,
  TRANSACTION_FUNCTION,
} from "@/lib/platform/declarations/sql";
import { requireString } from "./arguments";
import { OpenTransaction, refusedInTransaction } from "./open-transaction";
import { surroundings } from "./surroundings";

function* begin(connection: string | undefined): Steps<null> {
  const { transaction: outer } = surroundings();
  if (outer) {
    if (!outer.covers(connection)) {
      throw refusedInTransaction("A transaction on another connection", "it would commit apart");
    }
    outer.depth++;
    return null;
  }
  const read = (answer: Data): Value => {
    const resolved = isDict(answer) ? dictGet(answer, "connection") : undefined;
    const name = typeof resolved === "string" ? resolved : connection;
    surroundings().transaction = new OpenTransaction(name);
    return null;
  };
  yield askHost("tool", [SQL_BEGIN.name, connection === undefined ? {} : { connection }], { read });
  return null;
}

function* rollBack(): Steps<void> {
  try {
    yield askHost("tool", [SQL_ROLLBACK.name, {}]);
  } catch (thrown) {
    // The server rolls back even when it refuses the call, and the first error is the one to show.
    if (!(thrown instanceof Exception)) throw thrown;
  }
}

/** Leaves one block. `raised` is the exception that is on its way out of it. */
function* end(raised: Value): Steps<null> {
  const open = surroundings().transaction;
  if (!open) throw typeError("No transaction is open");
  if (raised instanceof Exception) open.fail(raised);
  if (--open.depth === 0) {
    surroundings().transaction = undefined;
    if (open.hasFailed) yield* rollBack();
    else yield askHost("tool", [SQL_COMMIT.name, {}]);
  }
  if (raised === null) open.throwIfFailed();
  return null;
}

function* around(connection: string | undefined, body: Value): Steps {
  yield* begin(connection);
  let result: Value;
  try {
    result = hold(yield call(body, []));
  } catch (thrown) {
    if (thrown instanceof Exception) yield* end(thrown);
    throw thrown;
  }
  yield* end(null);
  return result;
}

const BLOCK = new Type("transaction", { doc: "What platform.transaction() gives a with block." });

class Block extends Obj {
  constructor(readonly connection: string | undefined) {
    super(BLOCK);
  }
}

defineMethods(BLOCK, [
  builtin("__enter__()", "Begins it.", ({ connection }: Block) => run(begin(connection))),
  builtin(
    "__exit__(kind, raised, traceback, /)",
    "Commits it, or rolls it back after an error.",
    (_block: Block, _kind: Value, raised: Value) => run(end(raised), [raised]),
  ),
]);

function transaction(given: Value | undefined, body: Value | undefined): Outcome {
  const connection = given == null ? undefined : requireString(given, "connection");
  if (body != null) return run(around(connection, body), [body]);
  if (isPython()) return new Block(connection);
  throw typeError("Give the function to run, as in platform.transaction(function = debit)");
}

export const TRANSACTION = builtin(
  TRANSACTION_FUNCTION.header,
  TRANSACTION_FUNCTION.help,
  transaction,
);

/** A generator that stops inside a `with` block leaves it open, and its writes would be lost unseen. */
export function requireNoTransaction(result: Value): Value {
  if (!surroundings().transaction) return result;
  throw halt("The script ended inside a transaction, which was rolled back.");
}
