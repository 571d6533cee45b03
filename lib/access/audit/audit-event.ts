/** The way in: a request to an endpoint, a script's call, an MCP client, the REST API, and so on. */
export type AuditSource = "endpoint" | "script" | "mcp" | "api" | "auth" | "cli";

/** What was attempted. */
export interface AuditIntent {
  source: AuditSource;
  /** Such as `endpoint_request`, `tool_call` or `api_call`. */
  eventKind: string;
  toolName: string;
  principal: string;
  /** Shared by all the rows of one request. */
  sessionId: string;
  userId?: string;
  /** Plain JSON values, with no secret among them. A frozen record is read only once. */
  parameters?: Record<string, unknown>;
}

export interface AuditOutcome {
  success: boolean;
  error?: string;
  durationMs?: number;
}

export type AuditEvent = AuditIntent & AuditOutcome;

/** Inserts one row. `text` takes the number of its first parameter. */
export interface AuditInsert {
  text(first: number): string;
  values: unknown[];
}

export interface Audit {
  /** Ask before starting work that will be recorded, and answer 503 when there is no room. */
  hasRoom(): boolean;
  /** Like `hasRoom`, but throws `unavailable`. */
  requireRoom(): void;
  /** Queues a row. It never waits and never drops one. */
  record(event: AuditEvent): void;
  /**
   * Stores the row of a write that is about to be made, or throws `unavailable`. The function
   * that it gives adds the outcome to that same row.
   */
  recordBefore(intent: AuditIntent): Promise<(outcome: AuditOutcome) => void>;
  /**
   * In place of `recordBefore`, for a caller who commits something before its write anyway, and
   * will make `insert` part of that. Undefined when it must use `recordBefore` after all.
   */
  recordWith(
    intent: AuditIntent,
  ): { insert: AuditInsert; finish(outcome: AuditOutcome): void } | undefined;
  /** Resolves when everything recorded so far is stored. */
  flush(): Promise<void>;
}
