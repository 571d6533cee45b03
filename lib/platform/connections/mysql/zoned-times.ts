// MariaDB reads no zone in a time, and does not say whether a parameter's place is a time or text.
// So a string goes as it is, which keeps text exact, and is rewritten only where the server objects.
import type mysql from "mysql2";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { BoundSql, Parameter } from "../sql/bind";
import type { SqlResult } from "../sql/result";
import type { Session } from "./session";

const ZONED_TIME = /^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const UTC_ZONE = /(Z|00:00)$/;
const ER_TRUNCATED_WRONG_VALUE = 1292;
const MAX_ATTEMPTS = 100;
const TOO_MANY = "The statement has too many times with a zone. Give them in UTC, with no zone.";

/** When one of these is refused, the server undoes what it can. A procedure may have committed. */
const ALL_OR_NOTHING = /^(insert|replace|update|delete)\b/;

interface Call {
  session: Session;
  access: "read" | "write";
  signal: AbortSignal;
}

interface Attempt {
  parameters: Parameter[];
  /** What the server said of the values that it could not read. */
  objection: string;
  settle(): SqlResult;
}

/** The same instant with no zone, if `value` is a real time that has one. */
function inUtc(value: Parameter["value"]): string | undefined {
  const match = typeof value === "string" && ZONED_TIME.exec(value);
  if (!match) return undefined;
  const [, seconds = "", fraction = "", zone = ""] = match;
  const written = seconds.replace(" ", "T");
  // `Date` would carry a 30th of February into March.
  if (new Date(`${written}Z`).toJSON()?.slice(0, 19) !== written) return undefined;
  return new Date(written + zone).toJSON()?.replace(".000Z", fraction);
}

function rewritten(parameters: Parameter[], chosen: Parameter[]): Parameter[] {
  return parameters.map((each) =>
    chosen.includes(each) ? { ...each, value: inUtc(each.value) ?? each.value } : each,
  );
}

function objectedTo({ parameters, objection }: Omit<Attempt, "settle">): Parameter[] {
  return parameters.filter(
    ({ value }) => inUtc(value) && objection.includes(`'${value as string}'`),
  );
}

async function attempt({ session, access, signal }: Call, bound: BoundSql): Promise<Attempt> {
  const { parameters, code } = bound;
  try {
    const result = await session.run(bound, signal);
    // A query or a DELETE only warns, and leaves the zone out, which is right for UTC alone.
    const shifted = parameters.filter(
      ({ value }) => inUtc(value) && !UTC_ZONE.test(value as string),
    );
    const objection = shifted.length > 0 ? await session.warnings(signal) : "";
    const [misread] = objectedTo({ parameters: shifted, objection });
    if (access === "read") return { parameters, objection, settle: () => result };
    if (!misread) return { parameters, objection: "", settle: () => result };
    const problem = `The server ignores the offset of :${misread.name} here. Give it in UTC.`;
    throw new PorticoError("invalid_input", problem);
  } catch (error) {
    const { errno, message } = error as mysql.QueryError;
    if (errno !== ER_TRUNCATED_WRONG_VALUE || !ALL_OR_NOTHING.test(code)) throw error;
    if (await session.hasLastingChanges(signal)) throw error;
    const settle = (): never => {
      throw error;
    };
    return { parameters, objection: message, settle };
  }
}

/** Runs a statement, with each RFC 3339 parameter in UTC where its place is a time. */
export async function runWithZonedTimes(call: Call, bound: BoundSql): Promise<SqlResult> {
  let last = await attempt(call, bound);
  let attempts = 1;
  for (let suspects = objectedTo(last); suspects.length > 0; suspects = objectedTo(last)) {
    // One value may have several places, some of them text. The right one changes the objection.
    for (const chosen of [...suspects.map((one) => [one]), suspects]) {
      if (attempts++ === MAX_ATTEMPTS) throw new PorticoError("invalid_input", TOO_MANY);
      const parameters = rewritten(last.parameters, chosen);
      const next = await attempt(call, { ...bound, parameters });
      if (next.objection === last.objection && chosen !== suspects) continue;
      last = next;
      break;
    }
  }
  return last.settle();
}
