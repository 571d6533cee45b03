declare global {
  interface JSON {
    /** A value that `JSON.stringify` writes as exactly this text. */
    rawJSON(text: string): object;
  }
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source;
  const changed = typeof value === "number" && source !== undefined && source !== String(value);
  return changed ? JSON.rawJSON(source) : value;
}

/** Parses JSON so that it is written back with the same digits: big integers and `1.0` survive. */
export function parseExact(text: string): unknown {
  return JSON.parse(text, keepDigits);
}

export function formatJson(value: unknown): string {
  return JSON.stringify(value ?? null, null, 2);
}

/** A value on one line, as in a table's cell: a string as it is, anything else as JSON. */
export function formatValue(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}
