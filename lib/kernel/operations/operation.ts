import type { z } from "zod";
import type { Actor } from "@/lib/kernel/base/actor";
import type { Precondition } from "@/lib/kernel/db/precondition";
import type { Conditions, Editable } from "./editable";

/**
 * Who may call an operation at all. Ownership is checked inside it.
 *
 * - `anyone`: no credential is read. Define these with `openOperation`.
 * - `any_credential`: any user, with a narrow key too. The operation keeps to what that key reaches.
 * - `signed_in`: any user, with a credential that is not narrow.
 * - `scripts`: a user whose persona allows `manage_script`.
 * - `admin`: an administrator.
 */
export type Permission = "anyone" | "any_credential" | "signed_in" | "scripts" | "admin";

export interface OperationContext {
  /** The `session_id` of the audit rows that this call causes. */
  requestId: string;
  /** The portal's address as callers reach it, with no trailing slash. */
  baseUrl: string;
  /** For a browser session: the token that its writes send. */
  csrfToken?: string;
  /** A REST request's `Accept` header. */
  accept?: string;
  conditions?: Conditions;
}

export interface RunContext extends OperationContext {
  /** An operation that `edits` hands this to its write. */
  precondition?: Precondition;
  /** Adds facts to the call's audit row. They hold no secret. */
  note: (facts: Record<string, unknown>) => void;
}

/** An answer that is a file to save, not JSON. In an `output` it is `z.instanceof(Download)`. */
export class Download {
  constructor(
    readonly filename: string,
    readonly contentType: string,
    readonly body: string | Uint8Array | ReadableStream<Uint8Array>,
  ) {}
}

interface Definition<Input extends z.ZodType, Output extends z.ZodType> {
  summary: string;
  /**
   * One flat object: the path's parameters, with the query (GET, DELETE) or the JSON body.
   * Query values arrive as strings. Use `z.strictObject`, so that a misspelt field is named.
   */
  input: Input;
  /** Describes the answer, for OpenAPI and the client's types. It does not filter it. */
  output: Output;
  /** Default 200. Creation is 201. */
  status?: 200 | 201 | 202;
  /** Whether it changes anything, and so is audited. Default: every method but GET. */
  mutates?: boolean;
  /** Input fields that hold no secret, kept in the audit row beside the parameters of the path. */
  audited?: readonly string[];
  /** What the audit row keeps of an `audited` field that may be long. It is given the field as sent. */
  abridged?: Record<string, (sent: unknown) => unknown>;
  /** For a check whose answer is 200 even when it fails: the error for its audit row. */
  failureIn?(answer: NoInfer<z.output<Output>>): string | undefined;
  /** Body fields that reach `input` as exact `Data`, with big integers, `1.0` and key order kept. */
  exactFields?: readonly string[];
  /** For a body that may be larger than REST's usual limit. */
  maxBodyBytes?: number;
  /** The resource that the answer is, and whose `ETag` it carries. */
  shows?: Pick<Editable<never, NoInfer<z.output<Output>>>, "read" | "edited" | "audited">;
  /** The resource that it changes, and whose `ETag` a caller may send as `If-Match`. */
  edits?: Editable<NoInfer<z.output<Input>>>;
}

export interface Operation<
  Input extends z.ZodType = z.ZodType,
  Output extends z.ZodType = z.ZodType,
> extends Definition<Input, Output> {
  permission: Exclude<Permission, "anyone">;
  run(input: z.output<Input>, actor: Actor, context: RunContext): Promise<z.output<Output>>;
}

export interface OpenOperation<
  Input extends z.ZodType = z.ZodType,
  Output extends z.ZodType = z.ZodType,
> extends Definition<Input, Output> {
  permission: "anyone";
  run(input: z.output<Input>, context: OperationContext): Promise<z.output<Output>>;
}

export type AnyOperation = Operation | OpenOperation;

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** A method and a path under `/api/v1`, such as `GET /portal/scripts/{id}`. */
export type RouteKey = `${Method} /${string}`;

/**
 * Return a table with `satisfies OperationTable` and no return annotation: the portal's typed
 * client is inferred from it.
 */
export type OperationTable = Record<RouteKey, AnyOperation>;

export function operation<Input extends z.ZodType, Output extends z.ZodType>(
  definition: Operation<Input, Output>,
): Operation<Input, Output> {
  return definition;
}

export function openOperation<Input extends z.ZodType, Output extends z.ZodType>(
  definition: Omit<OpenOperation<Input, Output>, "permission">,
): OpenOperation<Input, Output> {
  return { ...definition, permission: "anyone" };
}
