/** What can be said of a program without running it. */
import type { Data } from "@/lib/kernel/data/data";
import type { CallFact, Facts, FunctionFact, ImportFact, ParameterFact } from "./api";
import { classFacts } from "./class-facts";
import { toData } from "./convert";
import type { Program } from "./program";
import type { Resolution } from "./resolve/scopes";
import { Dict, ELLIPSIS, Float, List, type Value } from "./runtime";
import { description, forEachChild } from "./syntax/ast";
import type { AnyNode, Call, Expr, Parameter, Stmt, With } from "./syntax/ast";
import { isReservedModule, isStandardModule } from "./universe";

function literalValue(node: Expr): Value | undefined {
  if (node.kind === "literal") return node.value === ELLIPSIS ? undefined : node.value;
  if (node.kind === "unary" && node.operator === "-" && node.operand.kind === "literal") {
    const { value } = node.operand;
    return value instanceof Float
      ? new Float(-value.value)
      : typeof value === "bigint"
        ? -value
        : undefined;
  }
  if (node.kind === "list" || node.kind === "tuple") {
    const items = node.items.map(literalValue);
    return items.includes(undefined) ? undefined : new List(items as Value[]);
  }
  if (node.kind !== "dict") return undefined;
  const entries = node.entries.map(({ key, value }) => [
    key?.kind === "literal" ? literalValue(key) : undefined,
    literalValue(value),
  ]);
  return entries.some((entry) => entry.includes(undefined))
    ? undefined
    : Dict.from(entries as [Value, Value][]);
}

function literalData(node: Expr | undefined): Data | undefined {
  const value = node && literalValue(node);
  return value === undefined ? undefined : toData(value);
}

const PARAMETER_KINDS: Record<Parameter["form"], ParameterFact["kind"]> = {
  "positional-only": "positional",
  positional: "positional",
  "keyword-only": "keyword_only",
  varargs: "varargs",
  kwargs: "kwargs",
};

function parameterFact({ name, form, fallback, annotation }: Parameter): ParameterFact {
  const required = !fallback && form !== "varargs" && form !== "kwargs";
  return {
    name: name.id,
    kind: PARAMETER_KINDS[form],
    required,
    default: literalData(fallback),
    annotation,
  };
}

const CATCHES_IMPORT_ERROR = ["ImportError", "ModuleNotFoundError", "Exception", "BaseException"];

/** Whether it is one of these names, as `name` or as `module.name`. */
function isNamed(node: Expr, names: readonly string[]): boolean {
  return node.kind === "name"
    ? names.includes(node.id)
    : node.kind === "attribute" && names.includes(node.name);
}

function catchesImportError(classes: Expr | undefined): boolean {
  if (classes?.kind === "tuple") return classes.items.some(catchesImportError);
  return classes === undefined || isNamed(classes, CATCHES_IMPORT_ERROR);
}

function suppressesImportError({ value }: With["items"][number]): boolean {
  if (value.kind !== "call" || !isNamed(value.callee, ["suppress"])) return false;
  return value.args.some((argument) => catchesImportError(argument.value));
}

/** The statements of this one in which a missing module stops nothing. */
function guardedBody(node: AnyNode): readonly AnyNode[] {
  if (node.kind === "try")
    return node.handlers.some(({ classes }) => catchesImportError(classes)) ? node.body : [];
  if (node.kind === "with") return node.items.some(suppressesImportError) ? node.body : [];
  const [first] = node.kind === "if" ? node.branches : [];
  return first && isNamed(first.test, ["TYPE_CHECKING"]) ? first.body : [];
}

class Gatherer {
  readonly functions = new Map<string, FunctionFact>();
  readonly imports: ImportFact[] = [];
  readonly calls: CallFact[] = [];

  constructor(
    private readonly program: Program,
    private readonly resolution: Resolution,
  ) {}

  visit(node: AnyNode, within: string | undefined, guarded = false): void {
    const { source, dialect } = this.program;
    if (node.kind === "import" || node.kind === "from") {
      const names = node.kind === "from" ? node.names.map(({ name }) => name) : [];
      const { module } = node;
      this.imports.push({
        ...source.position(node.at),
        module,
        names,
        standard: isStandardModule(module, dialect),
        reserved: isReservedModule(module, dialect),
        guarded,
      });
    } else if (node.kind === "call") this.call(node, within);
    else if (node.kind === "def" && !within && !this.resolution.variables.get(node.target)!.owner) {
      const { name, parameters, returns, body } = node.value;
      const written = parameters.toSorted((a, b) => a.name.at - b.name.at).map(parameterFact);
      this.functions.set(name, {
        ...source.position(node.at),
        name,
        parameters: written,
        returns,
        doc: description(body),
      });
      within = name;
    }
    // A function runs later, outside the `try` that it was defined in.
    const inherited = guarded && node.kind !== "function";
    const body = new Set(guardedBody(node));
    forEachChild(node, (child) => this.visit(child, within, inherited || body.has(child)));
  }

  private call({ callee, args }: Call, within: string | undefined): void {
    const path: string[] = [];
    for (; callee.kind === "attribute"; callee = callee.target) path.unshift(callee.name);
    if (callee.kind !== "name" || this.resolution.variables.get(callee)?.owner) return;
    const plain = args.filter(({ spread }) => !spread);
    this.calls.push({
      ...this.program.source.position(callee.at),
      callee: [callee.id, ...path].join("."),
      args: plain.filter(({ keyword }) => !keyword).map(({ value }) => literalData(value)),
      keywords: new Map(
        plain.flatMap(({ keyword, value }) => (keyword ? [[keyword, literalData(value)]] : [])),
      ),
      spreads: plain.length < args.length,
      within,
    });
  }
}

export function gatherFacts(
  program: Program,
  body: readonly Stmt[],
  resolution: Resolution,
): Omit<Facts, "undefinedNames"> {
  const gatherer = new Gatherer(program, resolution);
  for (const statement of body) gatherer.visit(statement, undefined);
  const { functions, imports, calls } = gatherer;
  return {
    doc: program.doc,
    functions: [...functions.values()],
    classes: classFacts(body, literalData),
    globals: [...program.exported],
    imports,
    calls,
  };
}
