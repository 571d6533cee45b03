import type { Data } from "@/lib/kernel/data/data";
import { dictGet, isDict } from "@/lib/kernel/data/dict";
import {
  type CallFact,
  type Diagnostic,
  type Facts,
  type FunctionFact,
  NativeModule,
  type Value,
} from "@/lib/engine/language";
import { CONNECTION_POSITIONS, TOOL_BY_FUNCTION } from "@/lib/platform/declarations";
import { SQL_EXECUTE, TRANSACTION_FUNCTION } from "@/lib/platform/declarations/sql";
import type { Finding, ScriptFunction } from "../schemas";
import type { Analysis, CallSite, Outline, SourceModule } from "./contract";
import { compileModule, PREDECLARED } from "./predeclared";

const MAX_FINDINGS = 100;

const PARAMETER_KINDS = {
  positional: "normal",
  keyword_only: "keyword_only",
  varargs: "args",
  kwargs: "kwargs",
} as const;

const GLOBALS = new Map<string, Value>(Object.entries(PREDECLARED));

function findings(severity: Finding["severity"], diagnostics: readonly Diagnostic[]): Finding[] {
  return diagnostics
    .slice(0, MAX_FINDINGS)
    .map(({ line, column, message }) => ({ severity, line, column, message }));
}

function describeFunction({ name, doc, line, parameters }: FunctionFact): ScriptFunction {
  return {
    name,
    doc: doc ?? null,
    line,
    parameters: parameters.map((each) => ({ ...each, kind: PARAMETER_KINDS[each.kind] })),
  };
}

/** The argument's value if it is a literal, `null` if it is left out, and otherwise undefined. */
function argument(call: CallFact, position: number, name: string): Data | undefined {
  if (call.keywords.has(name)) return call.keywords.get(name);
  if (position < call.args.length) return call.args[position];
  return call.spreads ? undefined : null;
}

function connectionOf(call: CallFact, tool: string): Data | undefined {
  const position = CONNECTION_POSITIONS.get(tool);
  if (position === undefined) return undefined;
  if (call.callee !== "platform.call") return argument(call, position, "connection");
  const args = argument(call, 1, "args");
  return isDict(args) ? (dictGet(args, "connection") ?? null) : undefined;
}

/** A transaction needs what `platform.execute` does. */
function transactionSite(call: CallFact): CallSite {
  const given = argument(call, 0, "connection");
  const connection = typeof given === "string" || given === null ? given : undefined;
  return { tool: SQL_EXECUTE.name, line: call.line, column: call.column, connection };
}

/** A statement that names no connection may get a transaction's, in place of the default one. */
function allCallSites(calls: readonly CallFact[]): CallSite[] {
  const sites = calls.flatMap(callSites);
  const transactions = calls
    .filter(({ callee }) => callee === TRANSACTION_FUNCTION.path)
    .map(transactionSite);
  if (transactions.some(({ connection }) => connection !== null)) {
    for (const site of sites) site.connection ??= undefined;
  }
  return [...transactions, ...sites];
}

function callSites(call: CallFact): CallSite[] {
  const { callee, line, column } = call;
  const tool =
    callee === "platform.call" ? argument(call, 0, "tool") : TOOL_BY_FUNCTION.get(callee);
  if (typeof tool !== "string") return [];
  const connection = connectionOf(call, tool);
  const isKnown =
    typeof connection === "string" || (connection === null && tool.startsWith("sql_"));
  return [{ tool, line, column, connection: isKnown ? connection : undefined }];
}

/** A call such as `platform.qurey(…)`, which can only fail. */
function misspelt({ callee, line, column }: CallFact): Diagnostic[] {
  const [root = "", ...path] = callee.split(".");
  let owner = GLOBALS.get(root);
  for (const name of path) {
    if (!(owner instanceof NativeModule)) break;
    const members = owner.members.starlark;
    if (!members.has(name)) {
      const message = `There is no ${callee}. ${owner.name} has ${[...members.keys()].join(", ")}.`;
      return [{ line, column, message }];
    }
    owner = members.get(name);
  }
  return [];
}

function outlineOf({ functions, globals, imports, calls }: Facts): Outline {
  return {
    // Of two functions with one name, the later is the one that runs.
    functions: [...new Map(functions.map((each) => [each.name, describeFunction(each)])).values()],
    globals: [...globals],
    imports: imports
      .filter(({ module, reserved }) => !reserved && !GLOBALS.has(module.split(".")[0] ?? ""))
      .map(({ module, names, line, column, guarded, standard }) => ({
        name: module,
        members: names.filter((name) => name !== "*"),
        ...(guarded && { guarded }),
        ...(standard && { standard }),
        line,
        column,
      })),
    calls: allCallSites(calls),
  };
}

/** Compiles a source and reads what it defines, loads and calls. Nothing of it runs. */
export function analyze(module: SourceModule): Analysis {
  const compiled = compileModule(module);
  if (!compiled.ok) {
    const outline = { functions: [], globals: [], imports: [], calls: [] };
    return { findings: findings("error", compiled.errors), outline, classes: [] };
  }
  const facts = compiled.program.facts();
  return {
    findings: [
      ...findings("error", facts.undefinedNames),
      ...findings("warning", facts.calls.flatMap(misspelt)),
    ],
    outline: outlineOf(facts),
    classes: facts.classes,
  };
}
