import { randomBytes } from "node:crypto";
import path from "node:path";
import type { Data } from "@/lib/kernel/data/data";
import type { CappedLog } from "@/lib/engine/executor/capped-log";
import { askHost, toResult } from "@/lib/engine/executor/task-execution";
import {
  after,
  builtin,
  Bytes,
  defineModule,
  error,
  fromData,
  halt,
  host,
  type Host,
  type Outcome,
  ScriptFunction,
  type Task,
  toData,
  typeError,
  type Value,
} from "@/lib/engine/language";
import type { EarlyResult, FileNotes, FileTask } from "./contract";
import type { LinkedFile } from "./imports";
import { PendingWrites } from "./pending-writes";
import { readAnswer } from "./read-answer";

const MAX_REGISTRATIONS = 10_000;

/** These calls cannot see a file, so what has been written may go on waiting. */
const REPORTS = ["log", "progress"];

/** One evaluation of a file. */
export class FileRun implements Host {
  /** Set before anything runs. A task is made with its host, so the run comes first. */
  task!: Task;
  result: EarlyResult | undefined;
  readonly registrations: Data[] = [];
  readonly functions = new Map<string, Value>();
  readonly writes = new PendingWrites();
  readonly now = Date.now;
  readonly randomBytes = randomBytes;

  constructor(
    readonly input: FileTask,
    private readonly log: CappedLog,
    readonly linked: LinkedFile,
  ) {}

  print(text: string): void {
    this.log.write(text);
  }

  /** What the server needs to know when the run has ended, however it did. */
  notes(): FileNotes | undefined {
    const { result } = this;
    const unwritten = this.writes.takeAll();
    return result || unwritten.length > 0 ? { result, unwritten } : undefined;
  }
}

const run = (): FileRun => host() as FileRun;

/** Writes go first, so that whatever looks at a file next finds them there, closed or not. */
function ask(name: Value, args: Value[]): Outcome {
  const data = args.map((each) => toData(each));
  const flushed = REPORTS.includes(name as string) ? null : run().writes.flush();
  return after(flushed, () => askHost(name as string, data, { read: readAnswer }));
}

function append(file: Value, data: Value): Outcome {
  // A bytearray could change before it is written.
  if (typeof file === "string" && data instanceof Bytes)
    return run().writes.append(file, toData(data) as Uint8Array);
  throw typeError("expected a file's name and bytes");
}

/** Only a default's type matters, and not every default can be converted. */
function literalOrNone(value: Value | undefined): Data {
  try {
    return value === undefined ? null : toData(value);
  } catch {
    return null;
  }
}

function describeFunction(target: Value): Value {
  if (!(target instanceof ScriptFunction)) throw typeError("expected a function made with def");
  const { name, signature, defaults, code } = target;
  const annotations = new Map(code.annotations);
  return fromData({
    name,
    file: code.source.filename,
    doc: code.doc ?? "",
    takes_any: signature.kwargs,
    parameters: signature.names.map((parameter, index) => ({
      name: parameter,
      optional: signature.optional[index] ?? false,
      default: literalOrNone(defaults[index]),
      annotation: annotations.get(parameter) ?? null,
    })),
  });
}

function register(entry: Value, key?: Value, target?: Value): null {
  const { registrations, functions } = run();
  if (registrations.length >= MAX_REGISTRATIONS) throw halt("It registers too many things.");
  registrations.push(toData(entry));
  if (typeof key === "string" && target) functions.set(key, target);
  return null;
}

function find(reference: Value): Outcome {
  const { task, linked } = run();
  const [, module, name = ""] = /^(?:(.*)\.)?(.*)$/s.exec(reference as string) ?? [];
  if (module) return task.importName(linked.entry, module, name);
  const found = task.global(name);
  if (found === undefined) throw error("NameError", `the file has no function named ${name}`);
  return found;
}

function finish(kind: Value, value: Value): Outcome {
  return after(toResult(value), (data) => {
    run().result = { kind, value: data } as EarlyResult;
    throw halt("It has returned.");
  });
}

function readInput(field: Value): Value {
  return fromData((run().input as Record<string, Data>)[field as string] ?? null);
}

/** What the modules in python/ are built on. No other code can import it. */
export const HOST_MODULE = defineModule({
  name: "_host",
  doc: "The server, as the modules of tool files see it.",
  functions: [
    builtin("ask(name, *args)", "Has the server do something.", ask),
    builtin("append(file, data)", "Adds to a file, by the end of the run at the latest.", append),
    builtin("flush(file)", "Writes what has been appended.", (file: Value) =>
      run().writes.flush(file as string),
    ),
    builtin("input(field)", "A field of this run's task.", readInput),
    builtin("finish(kind, value)", "Ends the run with a result.", finish),
    builtin("describe(function)", "A function's name, file and parameters.", describeFunction),
    builtin("register(entry, key=None, function=None)", "Notes something to serve.", register),
    builtin("find(reference)", "A function of the file, or a module.function.", find),
    builtin("normalize(path)", "Drops . and .. from a path.", (text: Value) =>
      path.posix.normalize(toData(text) as string).replace(/(?<=.)\/$/, ""),
    ),
  ],
  values: { platform: process.platform },
});
