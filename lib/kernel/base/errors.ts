export const STATUS_BY_CODE = {
  invalid_input: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  precondition_failed: 412,
  too_large: 413,
  unsupported_media_type: 415,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
  timeout: 504,
} as const;

export type ErrorCode = keyof typeof STATUS_BY_CODE;

/** One thing that is wrong: in an input's `field`, or at a `line` and `column` of a source. */
export interface ErrorDetail {
  message: string;
  field?: string;
  line?: number;
  column?: number;
}

export interface ErrorEnvelope {
  error: { code: ErrorCode; message: string; details?: ErrorDetail[] };
}

interface PorticoErrorOptions extends ErrorOptions {
  details?: ErrorDetail[];
  retryAfterSeconds?: number;
  sqlstate?: string;
}

/** A refusal whose message is written for the caller. Its `cause` is for the log alone. */
export class PorticoError extends Error {
  override readonly name = "PorticoError";
  readonly details: ErrorDetail[] | undefined;
  readonly retryAfterSeconds: number | undefined;
  /** The database's own code, when it refused a script's SQL. */
  readonly sqlstate: string | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options: PorticoErrorOptions = {},
  ) {
    super(message, options);
    this.details = options.details;
    this.retryAfterSeconds = options.retryAfterSeconds;
    this.sqlstate = options.sqlstate;
  }

  get status(): number {
    return STATUS_BY_CODE[this.code];
  }

  toEnvelope(): ErrorEnvelope {
    return { error: { code: this.code, message: this.message, details: this.details } };
  }
}

/** Refuses one field of an input, so that a form can show the message beside it. */
export function invalidField(field: string, message: string): PorticoError {
  return new PorticoError("invalid_input", `${field}: ${message}`, {
    details: [{ field, message }],
  });
}

/** Stops a command with one line for the operator, and no stack trace. */
export class StartError extends Error {
  override readonly name = "StartError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
