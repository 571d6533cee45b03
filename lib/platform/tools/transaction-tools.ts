import { PorticoError } from "@/lib/kernel/base/errors";
import { Transaction, type TransactionSlot } from "@/lib/platform/connections/sql/transaction";
import { SQL_BEGIN, SQL_COMMIT, SQL_EXECUTE, SQL_ROLLBACK } from "../declarations/sql";
import { defineTool } from "../define-tool";
import { builtIn, type BuiltInTool, type CallContext } from "../tool";
import type { ConnectionAccess } from "./connection-access";
import { journaling } from "./journal-commit";

const EXECUTE = builtIn(SQL_EXECUTE.name);

/** A step is allowed wherever `sql_execute` is, so no persona, key or allowlist has to name it. */
function asStep(tool: BuiltInTool): BuiltInTool {
  return { ...tool, target: EXECUTE.target, implied: true, scriptAccess: "all", scriptOnly: true };
}

function slotOf({ transaction }: CallContext): TransactionSlot {
  if (transaction) return transaction;
  throw new PorticoError("forbidden", "Only a script can hold a transaction open.");
}

/** The steps of `platform.transaction`. */
export function transactionTools(access: ConnectionAccess): BuiltInTool[] {
  const begin = defineTool(SQL_BEGIN, async ({ connection: named }, context) => {
    // The database lets a query write here, as `FOR UPDATE` needs, so the caller must be a writer.
    await access.requireTool(EXECUTE, context);
    const slot = slotOf(context);
    if (slot.current) throw new PorticoError("conflict", "A transaction is already open.");
    const connection = named ?? (await access.defaultName());
    return {
      connection,
      recovery: "step",
      async run() {
        const opened = await access.open(connection, "sql", context);
        slot.current = await Transaction.begin(opened, context.signal, context.step !== undefined);
        return { connection };
      },
    };
  });
  const commit = defineTool(SQL_COMMIT, (_input, context) => {
    const open = slotOf(context).current;
    if (!open) throw new PorticoError("conflict", "No transaction is open.");
    const { connection } = open;
    const beforeCommit = journaling(context.step, connection, () => null);
    return { connection, recovery: "step", run: () => open.commit(beforeCommit).then(() => null) };
  });
  const rollback = defineTool(SQL_ROLLBACK, (_input, context) => {
    const slot = slotOf(context);
    return {
      connection: slot.current?.connection,
      async run() {
        await slot.close();
        return null;
      },
    };
  });
  return [begin, commit, rollback].map(asStep);
}
