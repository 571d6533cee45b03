// A fix often makes a call that its failure never made, so that the recording has no answer for it.
// Such a read is made live, and such a write gets a likely result. The gate tells which is which, as
// it does for a draft that may not write, so no mistake here can make a write.
import type { Data, DataRecord } from "@/lib/kernel/data/data";
import { type DataDict, dictGet, dictOf, isDict, isList } from "@/lib/kernel/data/dict";
import { FatalCallError, type HostCallControl } from "@/lib/engine/executor/job";
import { combine, type SqlResult } from "@/lib/platform/connections/sql/result";
import { PLATFORM_TOOLS } from "@/lib/platform/declarations";
import { SEND_EMAIL } from "@/lib/platform/declarations/email";
import { HTTP_REQUEST } from "@/lib/platform/declarations/http";
import {
  endsTransaction,
  SQL_BEGIN,
  SQL_EXECUTE,
  SQL_QUERY,
} from "@/lib/platform/declarations/sql";
import type { LiveHost } from "../running/hosts";
import { type Playback, UnansweredCall } from "./playback";

const ROW_LOCK =
  /\sfor\s+(?:no key update|update|key share|share)(?:\s+of\s[\w\s,."]{1,200}?)?(?:\s+nowait|\s+skip locked)?[\s;]*$/i;

/** One row is changed. A `RETURNING` column is the parameter of its name, or else 0. */
function likelySqlResult(sql: Data | undefined, params: Data | undefined): SqlResult {
  const [, returning] = typeof sql === "string" ? sql.split(/\breturning\b/i) : [];
  if (returning === undefined) return { columns: [], rows: [], row_count: 1 };
  const given = isDict(params) ? params : {};
  const columns = returning.split(",").map((column) => column.match(/\w+/g)?.at(-1) ?? "*");
  const row = columns.includes("*")
    ? given
    : dictOf(columns.map((name) => [name, dictGet(given, name) ?? 0]));
  return { columns, rows: [row], row_count: 1 };
}

function likelyResult(tool: string, { sql, params, to }: DataRecord): Data {
  if (tool === HTTP_REQUEST.name) return { status: 200, headers: {}, body: "{}", json: {} };
  if (tool === SEND_EMAIL.name) {
    return { message_id: "", accepted: isList(to) ? to : [to ?? null], rejected: [] };
  }
  if (tool !== SQL_EXECUTE.name) return null;
  if (!isList(sql)) return likelySqlResult(sql, params);
  const statements = sql.map((each) => (isList(each) ? each : [each]));
  return combine(statements.map(([text, values]) => likelySqlResult(text, values)));
}

/** Answers from a recording where it can, and otherwise reads live and skips writes. */
export class LiveReads {
  /** The arguments of each write that had no recorded answer. */
  readonly skipped = new Set<Data>();
  /** What `platform.transaction` was given, while the script is inside it. */
  private transaction: DataRecord | undefined;

  /** `live` must be that of a draft that may not write. */
  constructor(
    private readonly playback: Playback,
    private readonly live: LiveHost,
  ) {}

  async answer(tool: string, args: DataDict, control: HostCallControl): Promise<Data> {
    if (tool === SQL_BEGIN.name) this.transaction = args as DataRecord;
    if (endsTransaction(tool)) this.transaction = undefined;
    try {
      return this.playback.answer(tool, args);
    } catch (error) {
      if (!(error instanceof UnansweredCall)) throw error;
    }
    try {
      const result = await this.live.callTool(tool, this.outsideTransaction(tool, args), control);
      // A key-value write gets its true result, from a copy that is thrown away.
      if (PLATFORM_TOOLS.find(({ name }) => name === tool)?.writes === true) this.skipped.add(args);
      return result;
    } catch (error) {
      if (!(error instanceof FatalCallError)) throw error;
      this.skipped.add(args);
      return this.playback.resultOfSimilar(tool, args) ?? likelyResult(tool, args as DataRecord);
    }
  }

  /** No transaction is opened, so its statements name its connection, and its queries lock nothing. */
  private outsideTransaction(tool: string, args: DataDict): DataDict {
    const isStatement = tool === SQL_QUERY.name || tool === SQL_EXECUTE.name;
    if (!this.transaction || !isStatement || args instanceof Map) return args;
    const { sql = null, connection } = args as DataRecord;
    return {
      ...(args as DataRecord),
      sql: tool === SQL_QUERY.name && typeof sql === "string" ? sql.replace(ROW_LOCK, "") : sql,
      connection: connection ?? this.transaction.connection ?? null,
    };
  }
}
