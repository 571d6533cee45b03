// An import must not overwrite a change on the server that its files have not seen.
//
// Comparing the files with the server shows a difference, but not who made it. So each field of
// each script and tool is followed by a short hash of its value, on both sides:
//
// - The folder's lock file has the server's *mark* for each field, as of the export.
// - The server has a *trace* of each field: what an import last put there, and its earlier marks.
//
// An import may overwrite a field whose mark is the one in the lock file. It may also overwrite
// what an import wrote, which is how a folder is imported again and again with no new export, and
// into servers that it did not come from. An import never writes to the folder.
import { createHash } from "node:crypto";
import { z } from "zod";
import { fingerprint } from "@/lib/kernel/data/equal";

/** One script's or tool's values by field, such as `endpoint.enabled`. None if it does not exist. */
export type Fields = Record<string, unknown>;
/** By subject, which is a name for a report, such as `default/orders` or `tool lookup`. */
export type State = Map<string, Fields>;

export const lockSchema = z.record(z.string(), z.record(z.string(), z.string()));
export type Lock = z.output<typeof lockSchema>;

const traceSchema = z.object({
  /** The hash of the value that an import last wrote, or found to be as its files have it. */
  imported: z.string().optional(),
  /** How often `imported` was set. */
  imports: z.int(),
  /** The marks that the field has had since it was last changed on the server. */
  recent: z.array(z.string()),
  /** Those from before that change. A folder that has one of them has not seen it. */
  outdated: z.array(z.string()),
});
type Trace = z.output<typeof traceSchema>;

export const tracesSchema = z.record(z.string(), z.record(z.string(), traceSchema));
export type Traces = z.output<typeof tracesSchema>;

/** The field that every subject has. It alone is followed for one that was deleted. */
export const EXISTS = "exists";
const ABSENT = "none";
const HASH_LENGTH = 12;
const KEPT_MARKS = 20;

function hashOf(value: unknown): string {
  if (value === undefined) return ABSENT;
  const text = fingerprint(value as object);
  return createHash("sha256").update(text).digest("hex").slice(0, HASH_LENGTH);
}

/**
 * A value set on the server after an import is told apart from the same value before it. Otherwise
 * an endpoint that was off at the export, on by an import and off in an emergency would look seen.
 */
function markOf(hash: string, trace: Trace | undefined): string {
  return (trace?.imported ?? hash) === hash ? hash : `${hash}.${trace?.imports}`;
}

function latest(marks: string[], without: string[] = []): string[] {
  return [...new Set(marks)].filter((mark) => !without.includes(mark)).slice(-KEPT_MARKS);
}

/** The trace, once it has taken note of a change on the server, if `hash` is one. */
function observe(hash: string, known: Trace | undefined): Trace {
  const trace = known ?? { imports: 0, recent: [ABSENT], outdated: [] };
  const mark = markOf(hash, trace);
  if (hash === trace.imported || mark === trace.recent.at(-1)) return trace;
  return {
    ...trace,
    recent: [mark],
    outdated: latest([...trace.outdated, ...trace.recent], [mark]),
  };
}

function namesIn(...records: (object | undefined)[]): string[] {
  return [...new Set(records.flatMap((record) => Object.keys(record ?? {})))].sort();
}

/** The fields in which two versions of a subject differ. */
export function differences(one: Fields, other: Fields): string[] {
  return namesIn(one, other).filter((field) => hashOf(one[field]) !== hashOf(other[field]));
}

/** The fields in which `wanted` would overwrite a change that the folder has not seen. */
export function unseenChanges(
  current: Fields,
  wanted: Fields,
  seen: Lock[string] = {},
  traces: Traces[string] = {},
): string[] {
  return (current[EXISTS] ? differences(current, wanted) : [EXISTS]).filter((field) => {
    const [hash, trace] = [hashOf(current[field]), traces[field]];
    const seenMark = seen[field] ?? ABSENT;
    if (seenMark === markOf(hash, trace)) return false;
    // With no trace, this server has never had it: the folder comes from another.
    if (!trace) return hash !== ABSENT;
    return hash !== trace.imported || trace.outdated.includes(seenMark);
  });
}

/**
 * The same, for a subject that the import would delete. A folder from another server has no marks
 * for what was deleted there, so only the subject's existence is held against `outdated`.
 */
export function unseenInRemoved(
  current: Fields,
  seen: Lock[string] = {},
  traces: Traces[string] = {},
): string[] {
  return unseenChanges(current, {}, seen, traces).filter(
    (field) => field === EXISTS || hashOf(current[field]) !== traces[field]?.imported,
  );
}

/** Gives the lock file of an export of `state`, and notes in `traces` what it holds. */
export function noteExport(state: State, traces: Traces): Lock {
  const lock: Lock = {};
  for (const subject of namesIn(Object.fromEntries(state), traces)) {
    const fields = state.get(subject);
    const own = (traces[subject] ??= {});
    for (const field of fields ? namesIn(fields, own) : [EXISTS]) {
      const hash = hashOf(fields?.[field]);
      const mark = markOf(hash, (own[field] = observe(hash, own[field])));
      if (mark !== ABSENT) (lock[subject] ??= {})[field] = mark;
    }
  }
  return lock;
}

/** Notes that a folder, whose lock file has `seen`, now agrees with the server on these fields. */
export function noteImport(
  before: Fields,
  after: Fields,
  decides: (field: string) => boolean,
  seen: Lock[string] = {},
  known: Traces[string] = {},
): Traces[string] {
  const traces = { ...known };
  for (const field of namesIn(before, after, known).filter(decides)) {
    const [old, imported] = [hashOf(before[field]), hashOf(after[field])];
    const trace = observe(old, known[field]);
    const caughtUp = [seen[field] ?? ABSENT, imported];
    traces[field] = {
      imported,
      imports: trace.imports + (old === trace.imported && old === imported ? 0 : 1),
      recent: latest([...trace.recent, ...caughtUp]),
      outdated: latest(trace.outdated, caughtUp),
    };
  }
  return traces;
}
