import type { Ajv, ErrorObject, Options, ValidateFunction } from "ajv";
import { Decimal } from "decimal.js";
import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import { type ErrorDetail, messageOf, PorticoError } from "@/lib/kernel/base/errors";
import { isObject } from "@/lib/kernel/data/objects";

const MAX_SCHEMA_CHARACTERS = 64 * 1024;
const MAX_PATTERN_STEPS = 5_000;
/** Characters times steps, for all the patterns of one call: linear time can still be too long. */
const PATTERN_BUDGET = 30_000_000;
const MAX_KEPT_VALIDATORS = 10_000;
/** Listing every fault costs far more than finding one, so a larger value is told only its first. */
const MAX_VALUES_SEARCHED = 2_000;

export type JsonSchema = Readonly<Record<string, unknown>>;

/** Says why a schema cannot be used, in words for its author. */
export class SchemaError extends Error {
  override readonly name = "SchemaError";
}

/** Names what is wrong with a value. It finds nothing in a valid one. */
export type Validator = (value: unknown) => ErrorDetail[];

/** Validation is synchronous, so one counter serves every validator. */
let patternWork = 0;

/** JavaScript's own engine backtracks, and one pattern could then hold up the whole process. */
function linearPattern(pattern: string): { test(text: string): boolean; toString(): string } {
  let compiled: RE2JS;
  try {
    compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
  } catch (error) {
    throw new SchemaError(
      `the pattern ${JSON.stringify(pattern)} cannot be used (${messageOf(error)}); ` +
        "patterns run in linear time, so they have no lookaround and no backreferences",
    );
  }
  if (compiled.programSize() > MAX_PATTERN_STEPS) {
    throw new SchemaError(`the pattern ${JSON.stringify(pattern)} repeats too much`);
  }
  const test = (text: string): boolean => {
    patternWork += text.length * compiled.programSize();
    if (patternWork <= PATTERN_BUDGET) return compiled.test(text);
    throw new PorticoError(
      "too_large",
      `The arguments are too long to be checked against the pattern ${JSON.stringify(pattern)}.`,
    );
  };
  // Ajv tells patterns apart by their text.
  return { test, toString: () => pattern };
}

function sortKeys(_key: string, value: unknown): unknown {
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function allDiffer(required: boolean, items: unknown[]): boolean {
  if (!required) return true;
  return new Set(items.map((item) => JSON.stringify(item, sortKeys))).size === items.length;
}

/** In binary floats, 19.99 is no multiple of 0.01. */
function isMultiple(step: number, value: number): boolean {
  return new Decimal(value).mod(step).isZero();
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateFormats: false,
  ownProperties: true,
  code: { regExp: Object.assign(linearPattern, { code: "linearPattern" }) },
};

type AjvClass = new (options: Options) => Ajv;

/** Loaded on first use, so that a server starts and lists its tools without them. */
const DIALECTS: Record<string, () => Promise<AjvClass>> = {
  "2020-12": async () => (await import("ajv/dist/2020.js")).Ajv2020,
  "2019-09": async () => (await import("ajv/dist/2019.js")).Ajv2019,
  "draft-07": async () => (await import("ajv")).Ajv,
};

const schemaCheckers = new Map<AjvClass, Ajv>();
const validators = new LRUCache<string, Validator>({ max: MAX_KEPT_VALIDATORS });

function loadDialect(metaSchema: unknown = "2020-12"): Promise<AjvClass> {
  const found = Object.entries(DIALECTS).find(([name]) => String(metaSchema).includes(name));
  if (found) return found[1]();
  throw new SchemaError(`$schema must name one of ${Object.keys(DIALECTS).join(", ")}`);
}

function checkAgainstDialect(Dialect: AjvClass, schema: JsonSchema, dataVar: string): void {
  const checker = schemaCheckers.get(Dialect) ?? new Dialect(OPTIONS);
  schemaCheckers.set(Dialect, checker);
  if (checker.validateSchema(schema)) return;
  throw new SchemaError(checker.errorsText(checker.errors?.slice(0, 1), { dataVar }));
}

/** Each schema has its own: Ajv keeps all that it compiles, and lets one refer to another's `$id`. */
function newCompiler(Dialect: AjvClass, allErrors = false): Ajv {
  const ajv = new Dialect({ ...OPTIONS, meta: false, validateSchema: false, allErrors });
  ajv.removeKeyword("multipleOf").addKeyword({
    keyword: "multipleOf",
    type: "number",
    errors: false,
    error: { message: ({ schema }) => `must be multiple of ${String(schema)}` },
    validate: isMultiple,
  });
  // Ajv's own compares every pair of items.
  return ajv.removeKeyword("uniqueItems").addKeyword({
    keyword: "uniqueItems",
    type: "array",
    errors: false,
    error: { message: "must not repeat an item" },
    validate: allDiffer,
  });
}

function describe(error: ErrorObject, subject: string | undefined): ErrorDetail {
  const { instancePath, keyword, params, message } = error;
  const steps = instancePath.split("/").slice(1);
  const path = steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  if (subject) path.unshift(subject);
  const at = (...more: unknown[]): string => [...path, ...more].join(".") || "arguments";
  switch (keyword) {
    case "required":
      return { field: at(params.missingProperty), message: "is required" };
    case "additionalProperties":
      return { field: at(params.additionalProperty), message: "is not allowed" };
    case "enum":
      return { field: at(), message: `must be one of ${JSON.stringify(params.allowedValues)}` };
    default:
      return { field: at(), message: message ?? "is not valid" };
  }
}

function explain(error: unknown): string {
  if (error instanceof RangeError) return "it refers to itself without end";
  if (!isObject(error) || typeof error.missingRef !== "string") return messageOf(error);
  return `$ref ${error.missingRef} is not inside this schema, and nothing is ever fetched`;
}

function compile(Dialect: AjvClass, schema: JsonSchema, name: string): ValidateFunction {
  try {
    checkAgainstDialect(Dialect, schema, name);
    const validate = newCompiler(Dialect).compile(schema);
    // An endless chain of references shows only when it is followed.
    patternWork = 0;
    validate({});
    return validate;
  } catch (error) {
    throw new SchemaError(explain(error));
  }
}

function isSmall(value: unknown): boolean {
  const found = [value];
  for (const each of found) {
    if (typeof each !== "object" || each === null) continue;
    const inner: unknown[] = Array.isArray(each) ? each : Object.values(each);
    if (found.length + inner.length > MAX_VALUES_SEARCHED) return false;
    found.push(...inner);
  }
  return true;
}

/** For a value that is not a tool's arguments. All of its faults are named, and not just one. */
interface Subject {
  /** What its fields' names start with, such as `body`. */
  subject: string;
  /** It need not be an object. */
  anyType: boolean;
}

/** Compiles a schema, or throws a `SchemaError`. Equal schemas are compiled once. */
export async function validatorFor(
  given: JsonSchema,
  { subject, anyType }: Partial<Subject> = {},
): Promise<Validator> {
  const text = JSON.stringify(given);
  const key = `${subject ?? ""}${text}`;
  const known = validators.get(key);
  if (known) return known;
  if (text.length > MAX_SCHEMA_CHARACTERS) throw new SchemaError("it is larger than 64 KiB");
  if (!anyType && given.type !== "object") throw new SchemaError('its "type" must be "object"');
  // `$async` is Ajv's own: it would make the validator answer with a promise, which is truthy.
  const { $schema, $async, ...schema } = given;
  const Dialect = await loadDialect($schema);
  const validate = compile(Dialect, schema, subject ? "schema" : "inputSchema");
  let findAll: ValidateFunction | undefined;
  const validator: Validator = (value) => {
    patternWork = 0;
    if (validate(value)) return [];
    let { errors } = validate;
    if (subject && isSmall(value)) {
      findAll ??= newCompiler(Dialect, true).compile(schema);
      findAll(value);
      ({ errors } = findAll);
    }
    return (errors ?? []).map((error) => describe(error, subject));
  };
  validators.set(key, validator);
  return validator;
}
