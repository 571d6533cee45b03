import { randomBytes } from "node:crypto";
import path from "node:path";
import type { Data } from "@/lib/data/data";
import type { CappedLog } from "@/lib/executor/capped-log";
import { askHost, toResult } from "@/lib/executor/task-execution";
import {
  builtin,
  defineModule,
  error,
  fromData,
  halt,
  host,
  type Host,
  ScriptFunction,
  toData,
  typeError,
  type Value,
} from "@/lib/language";
import type { EarlyResult, FileTask, HostAnswer } from "./contract";

const MAX_REGISTRATIONS = 10_000;

const EXCEPTION_BY_CODE = {
  ENOENT: "FileNotFoundError",
  EEXIST: "FileExistsError",
  EISDIR: "IsADirectoryError",
  ENOTDIR: "NotADirectoryError",
  EACCES: "PermissionError",
  EPERM: "PermissionError",
  ETIMEDOUT: "TimeoutError",
  ECONNECT: "ConnectionError",
  EINVAL: "ValueError",
} as const;

/** One evaluation of a file. */
export class FileRun implements Host {
  result: EarlyResult | undefined;
  readonly registrations: Data[] = [];
  readonly tools = new Map<string, Value>();
  readonly now = Date.now;
  readonly randomBytes = randomBytes;

  constructor(
    readonly input: FileTask,
    private readonly log: CappedLog,
  ) {}

  print(text: string): void {
    this.log.write(text);
  }
}

const run = (): FileRun => host() as FileRun;

function readAnswer(data: Data): Value {
  const answer = data as HostAnswer;
  if ("value" in answer) return fromData(answer.value);
  const exception = EXCEPTION_BY_CODE[answer.code as keyof typeof EXCEPTION_BY_CODE] ?? "OSError";
  throw error(exception, answer.message);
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

function register(entry: Value, toolName?: Value, tool?: Value): null {
  const { registrations, tools } = run();
  if (registrations.length >= MAX_REGISTRATIONS) throw halt("It registers too many things.");
  registrations.push(toData(entry));
  if (typeof toolName === "string" && tool) tools.set(toolName, tool);
  return null;
}

function finish(kind: Value, value: Value): never {
  run().result = { kind, value: toResult(value) } as EarlyResult;
  throw halt("It has returned.");
}

function readInput(field: Value): Value {
  return fromData((run().input as Record<string, Data>)[field as string] ?? null);
}

/** What the modules in python/ are built on. No other code can import it. */
export const HOST_MODULE = defineModule({
  name: "_host",
  doc: "The server, as the modules of tool files see it.",
  functions: [
    builtin("ask(name, *args)", "Has the server do something.", (name: Value, args: Value[]) =>
      askHost(
        name as string,
        args.map((each) => toData(each)),
        { read: readAnswer },
      ),
    ),
    builtin("input(field)", "A field of this run's task.", readInput),
    builtin("finish(kind, value)", "Ends the run with a result.", finish),
    builtin("describe(function)", "A function's name, file and parameters.", describeFunction),
    builtin("register(entry, tool_name=None, tool=None)", "Notes a tool or a route.", register),
    builtin("normalize(path)", "Drops . and .. from a path.", (text: Value) =>
      path.posix.normalize(text as string).replace(/(?<=.)\/$/, ""),
    ),
  ],
  values: { platform: process.platform },
});
