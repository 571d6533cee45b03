// A script's transaction spans many platform calls, while a connection is lent for one call at a
// time. So here the whole transaction is one long call of the connection, which waits for the
// script's statements. The connection's pool, its time limit and its masking then apply as they do
// to any call, and whatever ends that call early rolls the transaction back.
import { PorticoError } from "@/lib/kernel/base/errors";
import { CallSignal, type StopSignal } from "@/lib/kernel/base/stop-signal";
import type { BeforeCommit, RunSql, SqlDriver } from "../driver";
import type { OpenConnection } from "../open-connection";
import { TRANSACTION_SECONDS } from "./limits";

const TOO_LONG = `The transaction ran past its limit of ${TRANSACTION_SECONDS} s, and was rolled back.`;

/** What the driver is waiting for. */
interface Controls {
  run: RunSql;
  commit(beforeCommit: BeforeCommit | undefined): void;
  rollBack(reason: unknown): void;
}

function hold(
  driver: SqlDriver,
  outer: StopSignal,
  isJournaled: boolean,
  opened: (controls: Controls) => void,
): Promise<void> {
  let beforeCommit: BeforeCommit | undefined;
  const signal = new CallSignal();
  outer.addEventListener("abort", () => signal.abort(outer.reason as Error));
  const waitForScript = (run: RunSql): Promise<void> => {
    // The clock starts once it has a session, and stops before a COMMIT that cannot be taken back.
    const expire = (): void => signal.abort(new PorticoError("timeout", TOO_LONG));
    const timer = setTimeout(expire, TRANSACTION_SECONDS * 1000);
    let statement: Promise<unknown> | undefined;
    const decided = new Promise<void>((decide, rollBack) => {
      const commit: Controls["commit"] = (hook) => decide(void (beforeCommit = hook));
      signal.addEventListener("abort", () => rollBack(signal.reason));
      signal.throwIfAborted();
      opened({ run: (...given) => (statement = run(...given)), commit, rollBack });
    });
    // The session cannot be cleaned while a statement is still being cancelled.
    return decided.finally(() => {
      clearTimeout(timer);
      return statement?.catch(() => {});
    });
  };
  const hook: BeforeCommit = async (...given) => beforeCommit?.(...given);
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    driver.transact(waitForScript, signal, isJournaled ? hook : undefined).then(resolve, reject);
  });
}

/** An open transaction. The first failure rolls it back, and is then the answer to every step. */
export class Transaction {
  private isOver = false;

  private constructor(
    readonly connection: string,
    private readonly controls: Controls,
    /** Resolves once it has committed. */
    private readonly ended: Promise<void>,
  ) {
    ended.catch(() => (this.isOver = true));
  }

  static begin(
    connection: OpenConnection<SqlDriver>,
    signal: StopSignal | undefined,
    isJournaled: boolean,
  ): Promise<Transaction> {
    return new Promise((resolve, reject) => {
      const opened = (controls: Controls): void =>
        // The driver may have a session at once, before `ended` has its value.
        queueMicrotask(() => resolve(new Transaction(connection.name, controls, ended)));
      const ended: Promise<void> = connection.use(signal, (driver, own) =>
        hold(driver, own, isJournaled, opened),
      );
      ended.catch(reject);
    });
  }

  readonly run: RunSql = (statement, access) =>
    new Promise((resolve, reject) => {
      // Only the error that ends the connection's call has been masked.
      this.ended.catch(reject);
      if (this.isOver) return;
      this.controls.run(statement, access).then(resolve, (error) => this.abandon(error));
    });

  commit(beforeCommit?: BeforeCommit): Promise<void> {
    this.isOver = true;
    this.controls.commit(beforeCommit);
    return this.ended;
  }

  /** Never rejects: a session that cannot be rolled back is closed, which does the same. */
  rollBack(): Promise<void> {
    this.abandon(new PorticoError("conflict", "The transaction was rolled back."));
    return this.ended.catch(() => {});
  }

  private abandon(reason: unknown): void {
    this.isOver = true;
    this.controls.rollBack(reason);
  }
}

/** Where one running script keeps its transaction, from one call to the next. */
export class TransactionSlot {
  current: Transaction | undefined;

  /** Empties it, and rolls back what has not been committed. */
  close(): Promise<void> | undefined {
    const { current } = this;
    this.current = undefined;
    return current?.rollBack();
  }
}
