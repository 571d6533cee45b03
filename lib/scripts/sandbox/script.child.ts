// The process that managed scripts run in.
import type { Data } from "@/lib/kernel/data/data";
import { dictEntries } from "@/lib/kernel/data/dict";
import { type Execution, type JobContext, serveJobs } from "@/lib/engine/executor/child-loop";
import { TaskExecution } from "@/lib/engine/executor/task-execution";
import {
  after,
  call,
  fromDataInSteps,
  halt,
  type List,
  type Outcome,
  type Program,
  ScriptFunction,
  Task,
  TopLevelCache,
  type Value,
} from "@/lib/engine/language";
import { analyze } from "./analyze";
import type { CallTask, Inquiry, ProgramContent, RunTask, SourceModule } from "./contract";
import { DurableSurroundings } from "./durable-surroundings";
import { compileModule, PREDECLARED } from "./predeclared";
import { scriptReference } from "./reference";
import { requireNoTransaction } from "./transaction";
import { Surroundings, TestSurroundings } from "./surroundings";
import { requestValue, toPlainResult } from "./plain-exchange";
import { fromPlainCall, type PlainCall } from "./plain-request";
import { watchHandlers } from "./watch-handlers";

const FROZEN = { frozen: true };

/** A script and its libraries, each compiled when it is first needed. */
class LinkedProgram {
  readonly topLevel = new TopLevelCache();
  private readonly programs: Program[] = [];

  constructor(private readonly modules: readonly SourceModule[]) {}

  module(index: number): SourceModule {
    return this.modules[index] as SourceModule;
  }

  program(index: number): Program {
    return (this.programs[index] ??= compileOrThrow(this.module(index)));
  }

  /** Each importer has the versions that it pinned. */
  readonly load = (name: string, importer: Program): Program | undefined => {
    const links = this.modules[this.programs.indexOf(importer)]?.links;
    const link = links?.find(([linked]) => linked === name);
    return link && this.program(link[1]);
  };
}

function compileOrThrow(module: SourceModule): Program {
  const compiled = compileModule(module);
  if (compiled.ok) return compiled.program;
  const lines = compiled.errors.map(
    (at) => `${module.file}:${at.line}:${at.column}: ${at.message}`,
  );
  throw new Error(lines.join("\n"));
}

function callFunction(task: Task, input: CallTask): Outcome {
  const { function: name, request, args = [], kwargs } = input;
  const callee = task.global(name);
  if (callee === undefined) throw halt(`The script does not define ${name}.`);
  if (request) return call(callee, [requestValue(request)]);
  const named = kwargs ? dictEntries(kwargs) : [];
  const callWith = (values: Value[]): Outcome => {
    if (!kwargs) return call(callee, values);
    const given = fromDataInSteps(named.map(([, value]) => value));
    const keywords = named.map(([key]) => key as string);
    return after(given, (list) => callByName(callee, values, keywords, itemsOf(list)), values);
  };
  return after(fromDataInSteps(args, FROZEN), (list) => callWith(itemsOf(list)));
}

/** A tool's caller has only names to give, also for the parameters before a `/`. */
function callByName(callee: Value, first: Value[], keywords: string[], values: Value[]): Outcome {
  if (!(callee instanceof ScriptFunction) || callee.signature.positionalOnly === 0) {
    return call(callee, [...first, ...values], keywords);
  }
  const { names, positionalOnly } = callee.signature;
  const named = new Map(keywords.map((keyword, place) => [keyword, values[place] as Value]));
  const placed = [...first];
  for (const name of names.slice(first.length, positionalOnly)) {
    const value = named.has(name) ? named.get(name) : callee.defaults[placed.length];
    if (value === undefined) break;
    placed.push(value);
    named.delete(name);
  }
  return call(callee, [...placed, ...named.values()], [...named.keys()]);
}

function itemsOf(list: Value): Value[] {
  return (list as List).items;
}

function surroundingsOf(input: RunTask, log: JobContext["log"]): Surroundings {
  if (input.task === "test") return new TestSurroundings(log, input);
  if (input.task === "call" && input.past) return new DurableSurroundings(log, input, input.past);
  return new Surroundings(log, input);
}

function execute(linked: LinkedProgram, input: RunTask, { limits, log }: JobContext): Execution {
  const host = surroundingsOf(input, log);
  const program = linked.program(0);
  const { load } = linked;
  const watched = (input.task === "test" && input.watched) || undefined;
  // Watching replaces globals, so they must be this test's own.
  const topLevel = watched?.length ? undefined : linked.topLevel;
  const task = new Task(program, { host, limits, predeclared: PREDECLARED, load, topLevel });
  return new TaskExecution(task, {
    python: program.dialect === "python",
    notes: () => host.notes(),
    toResult: input.task === "call" && input.request ? toPlainResult : undefined,
    news: host instanceof DurableSurroundings ? (isCalling) => host.news(isCalling) : undefined,
    main: (lastExpression) => {
      if (input.task === "evaluate") return requireNoTransaction(lastExpression);
      host.topLevelEnded();
      if (watched) watchHandlers(task, watched);
      const outcome = after(callFunction(task, input), requireNoTransaction);
      return input.task === "test" ? after(outcome, () => null) : outcome;
    },
  });
}

function inquire(linked: LinkedProgram, input: Inquiry): Execution {
  const value: unknown =
    input.task === "analyze" ? analyze(linked.module(0)) : scriptReference(input.language);
  return {
    advance: () => ({ kind: "succeeded", value: value as Data }),
    stop: (message) => ({ message, deliberate: false, frames: [], traceback: message }),
  };
}

serveJobs({
  prepare: ({ modules }: ProgramContent) => new LinkedProgram(modules),
  start(linked, input: PlainCall | RunTask | Inquiry, context) {
    if (Array.isArray(input)) return execute(linked, fromPlainCall(input), context);
    return input.task === "analyze" || input.task === "reference"
      ? inquire(linked, input)
      : execute(linked, input, context);
  },
});
