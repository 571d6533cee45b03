// The rules inside `platform.transaction`. They are kept on the script's side, so that a test with
// stubs and a replay refuse just what a live call does. The server holds the real transaction.
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import type { CallError } from "@/lib/engine/executor/job";
import { codesOf, platformError } from "@/lib/engine/executor/platform-error";
import { Exception, later, type Outcome, PENDING, typeName } from "@/lib/engine/language";
import { PLATFORM_FUNCTIONS, PLATFORM_TOOLS } from "@/lib/platform/declarations";
import { ASK, SLEEP, WAIT } from "@/lib/platform/declarations/runs";
import { SQL_EXECUTE, SQL_QUERY } from "@/lib/platform/declarations/sql";
import type { HostCall } from "./contract";

const TESTING_CALLS = new Set(["replay", "stub", "outputs", "response", "answered"]);
const WAITS = new Set([SLEEP.name, WAIT.name, ASK.name]);

function wouldWrite(tool: string, args: DataRecord): boolean {
  const { writes = false } = PLATFORM_TOOLS.find(({ name }) => name === tool) ?? {};
  if (typeof writes === "boolean") return writes;
  // The server has not yet given the arguments their defaults.
  const method = typeof args.method === "string" ? args.method.toUpperCase() : "GET";
  return writes({ ...args, method });
}

export function refusedInTransaction(what: string, why: string): Exception {
  const message = `${what} cannot be used inside a transaction, since ${why}. Move it before or after the transaction.`;
  return platformError({ message, code: "forbidden" });
}

export function waitRefused(what: string): Exception {
  return refusedInTransaction(what, "others wait for its locks");
}

export class OpenTransaction {
  /** How many blocks are in it. An inner one joins the outer one. */
  depth = 1;
  /** Why it can no longer commit. */
  private failure: CallError | undefined;
  private isRunningStatement = false;

  /** A test that stubs the statements may not know the connection's name. */
  constructor(private readonly connection: string | undefined) {}

  covers(connection: Data | undefined): boolean {
    return connection == null || this.connection === undefined || connection === this.connection;
  }

  /** Throws for a call that may not be made now. */
  admit({ name, args }: HostCall): void {
    if (TESTING_CALLS.has(name)) return;
    if (name !== "tool") throw refusedInTransaction(`platform.${name}`, "it cannot be rolled back");
    const [tool, given] = args as [string, DataRecord];
    if (WAITS.has(tool)) throw waitRefused(`platform.${tool}`);
    const isSql = tool === SQL_QUERY.name || tool === SQL_EXECUTE.name;
    if (isSql && this.covers(given.connection)) {
      this.throwIfFailed();
      this.isRunningStatement = true;
    } else if (wouldWrite(tool, given)) {
      const path = PLATFORM_FUNCTIONS.find((each) => each.tool === tool)?.path ?? tool;
      const what = isSql ? "A write to another connection" : `A write with ${path}`;
      throw refusedInTransaction(what, "it cannot be rolled back");
    }
  }

  /** Notes whether the call that `outcome` waits for was a statement that failed. */
  watch(outcome: Outcome): Outcome {
    if (outcome !== PENDING) return outcome;
    const succeeded = (value: unknown): unknown => {
      this.isRunningStatement = false;
      return value;
    };
    return later(succeeded, undefined, (thrown) => {
      if (this.isRunningStatement && thrown instanceof Exception) this.fail(thrown);
      this.isRunningStatement = false;
      throw thrown;
    });
  }

  /** The first failure's codes are kept, so that a loop which retries a deadlock still sees one. */
  fail(cause: Exception): void {
    const [text] = cause.args;
    const reason = typeof text === "string" ? text : typeName(cause);
    const message = `The transaction was rolled back by an earlier error in it: ${reason}`;
    this.failure ??= { message, ...codesOf(cause, "conflict") };
  }

  get hasFailed(): boolean {
    return this.failure !== undefined;
  }

  throwIfFailed(): void {
    if (this.failure) throw platformError(this.failure);
  }
}
