/**
 * Finds out, after a crash, whether a transaction was committed.
 *
 * A run stores its transaction's id before it sends COMMIT, and PostgreSQL remembers what became of
 * each id. But an id is only in memory until some part of the log that mentions it is flushed. If
 * the database crashes before that, it hands the id out again, and another transaction's commit
 * would be taken for the run's. Each kind of database is kept from that in its own way:
 *
 * - The embedded one dies with the server, so it is made to flush its log before the id is stored.
 * - On the server that holds Portico's own database, storing the id is itself a later commit: a
 *   crash that forgets the id has lost the entry that holds it too.
 * - Any other server is asked when it last crashed. If it has since, "committed" proves nothing.
 */
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { serialize } from "pg-protocol";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import type { TransactionIdentity } from "../driver";
import type { Reply } from "./exchange";
import type { Session } from "./session";

const TRANSACTION_ID = "SELECT pg_catalog.txid_current()::text";
const FLUSHED_ID = `${TRANSACTION_ID}, pg_catalog.pg_logical_emit_message(false, 'portico', '', true)`;
const SERVER = "SELECT system_identifier::text FROM pg_catalog.pg_control_system()";
/** Recovery resets the statistics, and a clean restart keeps them. */
const LAST_CRASH =
  "SELECT extract(epoch FROM pg_catalog.pg_stat_get_bgwriter_stat_reset_time())::text";
const STATUS = "SELECT pg_catalog.txid_status($1::bigint)";
const END_ITS_SESSION = `
  SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity
  WHERE backend_xid::text = ($1::bigint % 4294967296)::text AND usename = session_user`;

/** The id has not been handed out, or not since a crash. */
const IN_THE_FUTURE = "22023";
const NOT_ALLOWED = /^(42|0A)/;
const POLL_MS = 50;
const NEVER_REUSED = "never reused";

type Origin = Omit<TransactionIdentity, "transaction">;

const origins = new WeakMap<Session, Origin>();

function question(text: string, values: string[] = []): Buffer {
  const query = [serialize.parse({ text }), serialize.bind({ values })];
  return Buffer.concat([...query, serialize.describe({ type: "P" }), serialize.execute()]);
}

const ASK_ID = question(TRANSACTION_ID);
const ASK_FLUSHED_ID = question(FLUSHED_ID);

function answerIn(replies: readonly Reply[]): string | undefined {
  return replies.at(-1)?.rows[0]?.[0] ?? undefined;
}

async function ask(
  session: Session,
  signal: StopSignal,
  text: string,
  values?: string[],
): Promise<string | undefined> {
  return answerIn(await session.exchange([question(text, values)], signal));
}

function unless(state: RegExp | string): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof pg.DatabaseError && error.code?.match(state)) return undefined;
    throw error;
  };
}

/** A hosted database may not tell. */
async function readOrigin(session: Session, signal: StopSignal): Promise<Origin> {
  const server = await ask(session, signal, SERVER).catch(unless(NOT_ALLOWED));
  if (session.idSafety !== "none") return { server, epoch: NEVER_REUSED };
  return { server, epoch: await ask(session, signal, LAST_CRASH).catch(unless(NOT_ALLOWED)) };
}

/** Learns a transaction's identity from an exchange that ends with its `question`. */
export class Identification {
  identity: TransactionIdentity | undefined;

  private constructor(
    readonly question: Buffer,
    private readonly origin: Origin,
  ) {}

  /** Call it before BEGIN. */
  static async prepare(session: Session, signal: StopSignal): Promise<Identification> {
    const origin = origins.get(session) ?? (await readOrigin(session, signal));
    origins.set(session, origin);
    return new Identification(session.idSafety === "flush" ? ASK_FLUSHED_ID : ASK_ID, origin);
  }

  hear(replies: readonly Reply[]): void {
    const transaction = answerIn(replies);
    if (transaction !== undefined) this.identity = { ...this.origin, transaction };
  }
}

/** Undefined when the database cannot tell. */
export async function didCommit(
  session: Session,
  { transaction, server, epoch }: TransactionIdentity,
  signal: StopSignal,
): Promise<boolean | undefined> {
  for (;;) {
    const status = await ask(session, signal, STATUS, [transaction]).then(
      (given) => given ?? "forgotten",
      (error: unknown) => unless(IN_THE_FUTURE)(error) ?? "aborted",
    );
    // Read after the status, since a pooler's client can outlive a crash between the two.
    const now = await readOrigin(session, signal);
    if (now.server !== server || status === "forgotten") return undefined;
    if (status === "aborted") return false;
    const isSameId = epoch === NEVER_REUSED || (epoch !== undefined && epoch === now.epoch);
    if (!isSameId) return undefined;
    if (status === "committed") return true;
    // Its replica hangs, or has vanished. Once its session has ended, it can no longer commit.
    await ask(session, signal, END_ITS_SESSION, [transaction]).catch(unless(NOT_ALLOWED));
    await sleep(POLL_MS);
  }
}
