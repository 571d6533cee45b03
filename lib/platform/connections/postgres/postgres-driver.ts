import pg from "pg";
import { serialize } from "pg-protocol";
import { PorticoError } from "@/lib/kernel/base/errors";
import { isList } from "@/lib/kernel/data/dict";
import { command } from "@/lib/kernel/db/query-in-schema";
import type { StopSignal } from "@/lib/kernel/base/stop-signal";
import type { BeforeCommit, RunSql, SqlDriver, SqlStatement, TransactionIdentity } from "../driver";
import { LinkPool } from "../pool";
import { bindSql, type BoundSql } from "../sql/bind";
import { MAX_ROWS, resultTooLarge, type SqlResult, toResult } from "../sql/result";
import { didCommit, Identification } from "./commit-proof";
import { ARRAY_TYPES_QUERY, arrayDecoder, type Decoder, scalarDecoder } from "./decode";
import { encode, typeOf } from "./encode";
import { emptyReply, type Reply } from "./exchange";
import { isTidy, KEPT_READ, mayBeStale, PREPARE_TIDY, tidy, typesLast } from "./kept-plan";
import { type Backend, Session } from "./session";

const BEGIN_READ_ONLY = command("BEGIN READ ONLY");
const BEGIN = command("BEGIN");
const COMMIT = command("COMMIT");
/** Also drops what a rollback leaves behind: advisory locks, prepared statements, cursors. */
const RESET = command("DISCARD ALL");
const ROLLBACK = command("ROLLBACK");
const ROLLBACK_AND_RESET = Buffer.concat([ROLLBACK, RESET]);
/** A COMMIT that fails ends the transaction, and a pooler then lends the session out with no reset. */
const CHECK_DEFERRED = command("SET CONSTRAINTS ALL IMMEDIATE");

/** One row past the cap shows that the result is too large, without fetching the rest. */
const DESCRIBE_AND_EXECUTE = Buffer.concat([
  serialize.describe({ type: "P" }),
  serialize.execute({ rows: MAX_ROWS + 1 }),
]);

const RESET_DEADLINE_MS = 10_000;

const REFUSES_TRANSACTION = /^(vacuum|reindex|(create|drop)\s+(unique\s+)?index\s+concurrently)\b/;

/** The classes of SQLSTATE that blame the connection or the server, and not the statement. */
const SERVER_FAULT = /^(08|28|3D|53|57P)/;

const HINTS: Record<string, string> = {
  "25006": "A query is read-only: use platform.execute for a write.",
  "42P18": "Give it a type, as in :name::text.",
};

type RunBound = (bound: BoundSql, isLast?: boolean) => Promise<SqlResult>;

export class PostgresDriver implements SqlDriver {
  readonly family = "sql";
  readonly columnsQuery = `
    SELECT nspname AS schema, relname AS table, attname AS column,
      format_type(atttypid, atttypmod) AS type, NOT attnotnull AS nullable
    FROM pg_attribute
      JOIN pg_class ON pg_class.oid = attrelid
      JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
      AND attnum > 0 AND NOT attisdropped AND nspname !~ '^(pg_|information_schema$)'
      AND has_column_privilege(attrelid, attnum, 'SELECT')
    ORDER BY nspname, relname, attnum`;

  private readonly pool: LinkPool<Session>;
  private readonly decoders = new Map<number, Decoder>();

  constructor(backend: Backend, poolSize: number) {
    this.pool = new LinkPool(poolSize, async () => new Session(await backend.connect(), backend));
  }

  /** One round trip: the transaction, the statement and the reset travel together. */
  async query(statement: SqlStatement, signal: StopSignal): Promise<SqlResult> {
    const bound = bindSql(statement, "postgres", "read");
    return this.withSession(signal, async (session) => {
      if (session.keepsPlans && !hasList(bound)) {
        const result = await this.runIfKept(session, bound, signal);
        if (result) return result;
      }
      const opening = [...dropPlan(session), BEGIN_READ_ONLY, ...session.settings];
      return this.run(session, bound, opening, [ROLLBACK_AND_RESET], signal);
    });
  }

  execute(
    statements: readonly SqlStatement[],
    signal: StopSignal,
    beforeCommit?: BeforeCommit,
  ): Promise<SqlResult[]> {
    const all = statements.map((statement) => bindSql(statement, "postgres", "write"));
    const bare = all.length === 1 && all.find(({ code }) => REFUSES_TRANSACTION.test(code));
    return this.withSession(signal, async (session) => {
      if (bare) {
        await beforeCommit?.(undefined, []);
        // It runs between two transactions, and all in one exchange, so that one session sees it all.
        const opening = [...dropPlan(session), BEGIN, ...session.settings, COMMIT];
        return [await this.run(session, bare, opening, [BEGIN, COMMIT, RESET], signal)];
      }
      // A run waits for its journal in the middle of this transaction, and may hang there.
      const settings = beforeCommit ? session.idleLimit : [];
      const work = async (run: RunBound): Promise<SqlResult[]> => {
        const results: SqlResult[] = [];
        for (const bound of all) results.push(await run(bound, bound === all.at(-1)));
        return results;
      };
      return this.inTransaction(session, settings, signal, work, beforeCommit);
    });
  }

  async transact(
    work: (run: RunSql) => Promise<void>,
    signal: StopSignal,
    beforeCommit?: BeforeCommit,
  ): Promise<void> {
    const bindAndWork = async (run: RunBound): Promise<SqlResult[]> => {
      await work(async (statement, access) => run(bindSql(statement, "postgres", access)));
      return [];
    };
    await this.withSession(signal, (session) =>
      this.inTransaction(session, session.idleLimit, signal, bindAndWork, beforeCommit),
    );
  }

  didCommit(identity: TransactionIdentity, signal: StopSignal): Promise<boolean | undefined> {
    return this.withSession(signal, (session) => didCommit(session, identity, signal));
  }

  async test(signal: StopSignal): Promise<string> {
    const sql = "SELECT current_setting('server_version') AS version, current_user AS role";
    const [row] = (await this.query({ sql }, signal)).rows as { version: string; role: string }[];
    return `Connected to PostgreSQL ${row?.version} as ${row?.role}.`;
  }

  close(): void {
    this.pool.close();
  }

  private withSession<Result>(
    signal: StopSignal,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    return this.pool.use(signal, async (session) => {
      try {
        return await work(session);
      } catch (error) {
        await reset(session);
        // A failover kills them all, and each would cost another caller its whole deadline.
        if (session.dead) this.pool.closeIdle();
        throw error;
      }
    });
  }

  /**
   * BEGIN travels with the first statement. The commit is sent last and alone, so a call that fails
   * or is abandoned has written nothing.
   */
  private async inTransaction(
    session: Session,
    settings: readonly Buffer[],
    signal: StopSignal,
    work: (run: RunBound) => Promise<SqlResult[]>,
    beforeCommit: BeforeCommit | undefined,
  ): Promise<SqlResult[]> {
    const identification = beforeCommit && (await Identification.prepare(session, signal));
    let opening = [...dropPlan(session), BEGIN, ...session.settings, ...settings];
    const texts: string[] = [];
    const result = await work((bound, isLast) => {
      const first = opening;
      opening = [];
      texts.push(bound.text);
      return this.run(session, bound, first, [], signal, isLast ? identification : undefined);
    });
    try {
      if (identification && !identification.identity) {
        identification.hear(await session.exchange([...opening, identification.question], signal));
        opening = [];
      }
      await beforeCommit?.(identification?.identity, result, session.sharesLog);
      const checks = [CHECK_DEFERRED, ...session.beforeCommit(texts)];
      await session.exchange([...opening, ...checks, COMMIT, RESET], signal);
    } catch (error) {
      throw explain(error);
    }
    return result;
  }

  /** Undefined means that the read has not run, and is to be sent as text. */
  private async runIfKept(
    session: Session,
    bound: BoundSql,
    signal: StopSignal,
  ): Promise<SqlResult | undefined> {
    const step = session.streak.note(bound, bound.parameters.map(typeOf));
    if (step === "start") return undefined;
    const reply = emptyReply();
    try {
      if (step === "prepare") await keepPlan(session, bound, signal);
      if (!session.hasPlan) return undefined;
      const bind = bindMessage(bound, [], KEPT_READ);
      const messages = [BEGIN_READ_ONLY, bind, DESCRIBE_AND_EXECUTE, ...tidy(), ROLLBACK];
      const [, left] = await session.exchange(messages, signal, reply);
      if (!isTidy(left)) await reset(session, RESET);
    } catch (error) {
      const failedWhileRunning = reply.described && reply.tag === "";
      if (failedWhileRunning || !mayBeStale(error)) throw explain(error, bound);
      await reset(session);
      if (!reply.described) return undefined;
    }
    return this.decode(session, reply, signal);
  }

  private async run(
    session: Session,
    bound: BoundSql,
    opening: readonly Buffer[],
    closing: readonly Buffer[],
    signal: StopSignal,
    identification?: Identification,
  ): Promise<SqlResult> {
    const parse = parseMessage(bound);
    let head = [...opening, parse];
    let wanted: number[] = [];
    try {
      if (hasList(bound)) {
        const describe = serialize.describe({ type: "S" });
        [{ parameterTypes: wanted }] = await session.exchange([...head, describe], signal);
        head = [parse];
      }
      const messages = [...head, bindMessage(bound, wanted), DESCRIBE_AND_EXECUTE, ...closing];
      if (identification) messages.push(identification.question);
      const replies = await session.exchange(messages, signal);
      identification?.hear(replies);
      return await this.decode(session, replies[0], signal);
    } catch (error) {
      throw explain(error, bound);
    }
  }

  private async decode(session: Session, reply: Reply, signal: StopSignal): Promise<SqlResult> {
    const unseen = this.unseenTypes(reply);
    if (unseen.length > 0) await this.learnTypes(session, unseen, signal);
    const { fields, rows, tag } = reply;
    if (rows.length > MAX_ROWS) throw resultTooLarge("rows");
    const columns = fields.map(({ name, dataTypeID }) => ({
      name,
      decode: this.decoders.get(dataTypeID) ?? String,
    }));
    const changed = Number(tag.slice(tag.lastIndexOf(" ") + 1));
    return toResult(columns, rows, fields.length > 0 ? rows.length : changed);
  }

  private unseenTypes({ fields }: Reply): number[] {
    return fields.map((field) => field.dataTypeID).filter((type) => !this.decoders.has(type));
  }

  /** Only the catalog knows which types are arrays: that of an enum has a new number everywhere. */
  private async learnTypes(session: Session, types: number[], signal: StopSignal): Promise<void> {
    const parse = serialize.parse({ text: ARRAY_TYPES_QUERY });
    const bind = serialize.bind({ values: [`{${types.join()}}`] });
    const [{ rows }] = await session.exchange([parse, bind, DESCRIBE_AND_EXECUTE], signal);
    for (const type of types) this.decoders.set(type, scalarDecoder(type));
    for (const [list, item] of rows) this.decoders.set(Number(list), arrayDecoder(Number(item)));
  }
}

/** Leaves the session clean, or else closed. */
async function reset(session: Session, commands: Buffer = ROLLBACK_AND_RESET): Promise<void> {
  session.hasPlan = false;
  if (!session.usable) return;
  const deadline = AbortSignal.timeout(RESET_DEADLINE_MS);
  await session.exchange([commands], deadline).catch(() => session.close());
}

async function keepPlan(session: Session, bound: BoundSql, signal: StopSignal): Promise<void> {
  const parse = parseMessage(bound, KEPT_READ);
  const describe = serialize.describe({ type: "S", name: KEPT_READ });
  const opening = [...dropPlan(session), BEGIN_READ_ONLY, ...session.settings];
  const messages = [...opening, parse, describe, PREPARE_TIDY, ROLLBACK];
  const [{ parameterTypes }] = await session.exchange(messages, signal);
  session.hasPlan = typesLast(bound.parameters.map(typeOf), parameterTypes);
  if (!session.hasPlan) await reset(session, RESET);
}

/** The commands that a call sends first, so that it finds nothing of an earlier call's read. */
function dropPlan(session: Session): Buffer[] {
  const commands = session.hasPlan ? [RESET] : [];
  session.hasPlan = false;
  return commands;
}

/** Only the server knows whether a list is wanted as an array or as JSON, so it is asked first. */
function hasList({ parameters }: BoundSql): boolean {
  return parameters.some(({ value }) => isList(value));
}

function parseMessage({ text, parameters }: BoundSql, name?: string): Buffer {
  return serialize.parse({ name, text, types: parameters.map(typeOf) });
}

function bindMessage(
  { parameters }: BoundSql,
  wantedTypes: readonly number[],
  statement?: string,
): Buffer {
  const values = parameters.map((parameter, index) => encode(parameter, wantedTypes[index]));
  return serialize.bind({ statement, values });
}

/** Words the database's refusal for the script's author, who wrote `:name` and never saw `$1`. */
function explain(error: unknown, bound?: BoundSql): unknown {
  if (!(error instanceof pg.DatabaseError)) return error;
  const sqlstate = error.code;
  if (SERVER_FAULT.test(sqlstate ?? "")) return Object.assign(error, { sqlstate });
  const hint = error.message.includes("multiple commands")
    ? "A call takes one statement; give platform.execute a list to run several."
    : (HINTS[error.code ?? ""] ?? error.hint);
  const problem = error.message.replace(/(?<=parameter )\$(\d+)/, (placeholder, number) => {
    const parameter = bound?.parameters[Number(number) - 1];
    return parameter ? `:${parameter.name}` : placeholder;
  });
  const message = [`${problem} (SQLSTATE ${error.code}).`, error.detail, hint];
  return new PorticoError("invalid_input", message.filter(Boolean).join(" "), { sqlstate });
}
