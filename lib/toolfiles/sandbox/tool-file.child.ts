// The process that tool files, and code sent to `execute_script`, run in.
import path from "node:path";
import { dictEntries } from "@/lib/kernel/data/dict";
import { type Execution, type JobContext, serveJobs } from "@/lib/engine/executor/child-loop";
import { failure } from "@/lib/engine/executor/job";
import { TaskExecution } from "@/lib/engine/executor/task-execution";
import {
  after,
  call,
  Dict,
  fromData,
  halt,
  List,
  type Outcome,
  Program,
  str,
  Task,
  toData,
  Tuple,
  type Value,
} from "@/lib/engine/language";
import type { FileProgram, FileTask } from "./contract";
import { FileRun } from "./host-module";
import { LinkedFile, ownModule } from "./imports";
import { OPEN } from "./open-builtin";

/** A value with no form as data, such as a date, is answered with its text. */
function presentable(value: Value): Outcome {
  if (value instanceof Dict || value instanceof List || value instanceof Tuple) return value;
  try {
    toData(value);
    return value;
  } catch {
    return str(value);
  }
}

function finishTask(run: FileRun, lastExpression: Value): Outcome {
  const { input } = run;
  if (input.task === "scan") return fromData(run.registrations);
  if (input.task !== "function") return presentable(lastExpression);
  const registered = run.functions.get(input.name);
  if (!registered) throw halt(`The file no longer registers ${input.name}.`);
  const named = dictEntries(input.params);
  const values = named.map(([, value]) => fromData(value));
  const names = named.map(([name]) => name as string);
  return after(call(registered, values, names), presentable);
}

function start(linked: LinkedFile, input: FileTask, { limits, log }: JobContext): Execution {
  const program = (input.task === "handle" && ownModule("_handler")) || linked.entry;
  if (input.task === "check") {
    return {
      advance: () => ({ kind: "succeeded", value: null }),
      stop: (reason) => failure("cancelled", reason).fault,
    };
  }
  const run = new FileRun(input, log, linked);
  const isMain = input.task === "script" || (input.task === "scan" && input.asMain);
  // A module reads `__file__` as it is set up, which is right after it is found.
  const predeclared = { __file__: linked.content.file, open: OPEN };
  run.task = new Task(program, {
    host: run,
    limits,
    predeclared,
    moduleName: isMain ? "__main__" : path.basename(linked.content.file, ".py"),
    load(name, importer) {
      const found = linked.load(name, importer);
      if (found instanceof Program) predeclared.__file__ = found.filename;
      return found;
    },
  });
  return new TaskExecution(run.task, {
    python: true,
    notes: () => run.notes(),
    main: (lastExpression) => finishTask(run, lastExpression),
  });
}

serveJobs({ prepare: (content: FileProgram) => new LinkedFile(content), start });
