import { type ErrorDetail, PorticoError } from "@/lib/kernel/base/errors";
import { labelled } from "@/lib/kernel/base/field-labels";
import type { Data } from "@/lib/kernel/data/data";
import { makingPlain } from "@/lib/kernel/data/json";
import { inSlices } from "@/lib/kernel/data/slices";
import type { HttpResponse } from "@/lib/kernel/http/records";
import { STATUSES_WITHOUT_BODY } from "@/lib/kernel/http/responses";
import { Refusal } from "@/lib/scripts/activity/refusal";
import { Shape } from "@/lib/triggers/json-schema/schema-shape";
import {
  type JsonSchema,
  type Validator,
  validatorFor,
} from "@/lib/triggers/json-schema/validator";
import { routeName, type RouteSettings, SCHEMA_FIELDS } from "./route-settings";

const MAX_PROBLEMS_TOLD = 100;
const MAX_PROBLEMS_IN_A_SENTENCE = 10;
const MAX_FIELD_LENGTH = 200;

type SchemaField = (typeof SCHEMA_FIELDS)[number];

/** Throws a `SchemaError` for a schema that cannot be used. */
export function compileSchema(field: SchemaField, schema: JsonSchema): Promise<Validator> {
  const subject = field.replace("_schema", "");
  return validatorFor(schema, { subject, anyType: field !== "query_schema" });
}

/** A request that does not fit its route's schemas. Its caller is told `details`. */
export class Misfit extends Refusal {
  readonly details: ErrorDetail[];

  constructor(problems: readonly ErrorDetail[]) {
    const details = problems.slice(0, MAX_PROBLEMS_TOLD).map(({ field = "", message }) => ({
      field: field.slice(0, MAX_FIELD_LENGTH).toWellFormed(),
      message,
    }));
    super("schema_mismatch", `The request does not fit its schema: ${sentenceOf(details)}.`);
    this.details = details;
  }
}

function sentenceOf(problems: readonly ErrorDetail[]): string {
  const told = problems.slice(0, MAX_PROBLEMS_IN_A_SENTENCE);
  const more = told.length < problems.length ? "; and more" : "";
  return told.map(({ field, message }) => `${field} ${message}`).join("; ") + more;
}

/** The handler gets the text, so only what its `int()` or `float()` can read counts as a number. */
function typedValue(text: string, shape: Shape | undefined): unknown {
  const types = shape?.types;
  if (!types || types.has("string")) return text;
  if (types.has("boolean") && (text === "true" || text === "false")) return text === "true";
  const isNumber = types.has("integer")
    ? /^-?\d+$/.test(text)
    : types.has("number") && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text);
  return isNumber && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** The parts of a request that schemas speak of. */
export interface Sent {
  /** Each name with all its values. */
  query: Iterable<readonly [string, readonly string[]]>;
  json: Data;
  hasBody: boolean;
}

/** A route's schemas, each compiled when it is first needed. */
export class RouteSchemas {
  private readonly validators: Partial<Record<SchemaField, Validator>> = {};
  private readonly queryShape: Shape | undefined;

  private constructor(private readonly route: RouteSettings) {
    this.queryShape = route.query_schema ? new Shape(route.query_schema) : undefined;
  }

  static of(route: RouteSettings): RouteSchemas | undefined {
    return SCHEMA_FIELDS.some((field) => route[field]) ? new RouteSchemas(route) : undefined;
  }

  get checksAnswers(): boolean {
    return Boolean(this.route.response_schema);
  }

  /** Throws a `Refusal` unless the request fits. */
  async checkRequest(sent: Sent): Promise<void> {
    const problems = [...(await this.inQuery(sent)), ...(await this.inBody(sent))];
    if (problems.length > 0) throw new Misfit(problems);
  }

  /** It reads the answer as a client would, so a `Decimal` or a date counts as what is sent for it. */
  async whyNotAnswer({ status, body }: HttpResponse): Promise<string | undefined> {
    if (!this.checksAnswers || status >= 300 || STATUSES_WITHOUT_BODY.has(status)) return undefined;
    const breaks = `The answer breaks the ${labelled("response_schema")} of ${routeName(this.route)}`;
    let json: unknown;
    try {
      json = JSON.parse(Buffer.from((body as string | Uint8Array | undefined) ?? "").toString());
    } catch {
      return `${breaks}: it is not JSON.`;
    }
    const problems = await this.validate("response_schema", json);
    return problems.length > 0 ? `${breaks}: ${sentenceOf(problems)}.` : undefined;
  }

  private async inQuery({ query }: Sent): Promise<ErrorDetail[]> {
    const { queryShape } = this;
    if (!queryShape) return [];
    const repeated: ErrorDetail[] = [];
    const values = Array.from(query, ([name, texts]): [string, unknown] => {
      const shape = queryShape.property(name);
      if (shape?.types.has("array")) {
        return [name, texts.map((text) => typedValue(text, shape.items()))];
      }
      if (shape && texts.length > 1) {
        repeated.push({ field: `query.${name}`, message: "must be given only once" });
      }
      return [name, typedValue(texts[0] ?? "", shape)];
    });
    return [...repeated, ...(await this.validate("query_schema", Object.fromEntries(values)))];
  }

  private async inBody({ json, hasBody }: Sent): Promise<ErrorDetail[]> {
    if (!this.route.body_schema) return [];
    if (json !== null) return this.validate("body_schema", await inSlices(makingPlain(json)));
    const message = hasBody
      ? "must be JSON other than null, sent with Content-Type: application/json"
      : "is required";
    return [{ field: "body", message }];
  }

  private async validate(field: SchemaField, value: unknown): Promise<ErrorDetail[]> {
    const schema = this.route[field] as JsonSchema;
    const validator = (this.validators[field] ??= await compileSchema(field, schema));
    try {
      return validator(value);
    } catch (error) {
      if (!(error instanceof PorticoError)) throw error;
      const message = "is too long to be checked against the schema's patterns";
      return [{ field: field.replace("_schema", ""), message }];
    }
  }
}
