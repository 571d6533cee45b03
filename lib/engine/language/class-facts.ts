/** What a module's top-level classes declare, read from the source alone. */
import type { Data } from "@/lib/kernel/data/data";
import type { ClassFact } from "./api";
import { type ClassStmt, description, type Expr, type Stmt } from "./syntax/ast";

type ReadLiteral = (node: Expr | undefined) => Data | undefined;

/** `b`, for each of `b`, `a.b` and `a.b(…)`. */
function lastName(node: Expr): string | undefined {
  if (node.kind === "call") return lastName(node.callee);
  if (node.kind === "name") return node.id;
  return node.kind === "attribute" ? node.name : undefined;
}

function fieldsIn(statement: Stmt, literal: ReadLiteral): ClassFact["fields"] {
  if (statement.kind !== "annotated" || statement.target.kind !== "name") return [];
  const { target, text: annotation, value } = statement;
  const field = { name: target.id, annotation };
  if (value?.kind !== "call" || lastName(value) !== "field") {
    return [{ ...field, required: !value, default: literal(value) }];
  }
  const given = (name: string): Expr | undefined =>
    value.args.find(({ keyword }) => keyword === name)?.value;
  const required = !given("default") && !given("default_factory") && !given("init");
  return [{ ...field, required, default: literal(given("default")) }];
}

function classFact({ name, decorators, bases, body }: ClassStmt, literal: ReadLiteral): ClassFact {
  const constants = body.flatMap((each) => (each.kind === "assign" ? [literal(each.value)] : []));
  return {
    name,
    doc: description(body),
    isDataclass: decorators.some((each) => lastName(each) === "dataclass"),
    bases: bases.flatMap(({ keyword, value }) => (keyword ? [] : (lastName(value) ?? []))),
    fields: body.flatMap((each) => fieldsIn(each, literal)),
    constants: constants.includes(undefined) ? undefined : (constants as Data[]),
  };
}

export function classFacts(body: readonly Stmt[], literal: ReadLiteral): ClassFact[] {
  return body.flatMap((each) => (each.kind === "class" ? [classFact(each, literal)] : []));
}
