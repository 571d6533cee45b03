import type { AuditIntent, AuditOutcome } from "./audit-event";

/** Indexed columns must fit an index entry, whatever a caller sent. */
const MAX_NAME_LENGTH = 320;
const MAX_ERROR_LENGTH = 2_000;
const MAX_PARAMETERS_LENGTH = 16_384;

/** A row as it waits in the queue. */
export interface AuditRow {
  occurredAt: number;
  serial: number;
  source: string;
  eventKind: string;
  toolName: string;
  principal: string;
  sessionId: string;
  userId: string | undefined;
  success: boolean | undefined;
  error: string | undefined;
  durationMs: number | undefined;
  parameters: string;
}

/** NUL, which PostgreSQL refuses, and the three separators of a batch. */
// eslint-disable-next-line no-control-regex
const UNSTORABLE = /[\0\x1d-\x1f]/g;

/** Half of a surrogate pair needs no care: it becomes U+FFFD on its way into UTF-8. */
function storable(text: string, maxLength: number): string {
  if (text.length <= maxLength && text.search(UNSTORABLE) < 0) return text;
  return text.slice(0, maxLength).replace(UNSTORABLE, "\uFFFD");
}

/** JSON escapes every control character. */
function written(parameters: Record<string, unknown>): string {
  const text = JSON.stringify(parameters);
  if (text.length <= MAX_PARAMETERS_LENGTH) return text;
  // A long input must not hide which key sent it.
  const { key_id, key_name } = parameters;
  return JSON.stringify({ truncated: text.slice(0, MAX_PARAMETERS_LENGTH), key_id, key_name });
}

const frozenTexts = new WeakMap<object, string>();

function parametersText(parameters: AuditIntent["parameters"] = {}): string {
  let text = frozenTexts.get(parameters);
  if (text !== undefined) return text;
  text = written(parameters);
  if (Object.isFrozen(parameters)) frozenTexts.set(parameters, text);
  return text;
}

export function toRow(
  event: AuditIntent & Partial<AuditOutcome>,
  occurredAt: number,
  serial: number,
): AuditRow {
  return {
    occurredAt,
    serial,
    source: event.source,
    eventKind: event.eventKind,
    toolName: storable(event.toolName, MAX_NAME_LENGTH),
    principal: storable(event.principal, MAX_NAME_LENGTH),
    sessionId: storable(event.sessionId, MAX_NAME_LENGTH),
    userId: event.userId,
    success: event.success,
    error: event.error && storable(event.error, MAX_ERROR_LENGTH),
    durationMs: event.durationMs && Math.round(event.durationMs * 100) / 100,
    parameters: parametersText(event.parameters),
  };
}
