import { INVALID_PARAMS, ProtocolError } from "@modelcontextprotocol/server";

const PAGE_SIZE = 200;
const CURSOR_MARK = "after:";

function keyIn(cursor: string): string {
  const text = Buffer.from(cursor, "base64url").toString();
  if (text.startsWith(CURSOR_MARK)) return text.slice(CURSOR_MARK.length);
  throw new ProtocolError(INVALID_PARAMS, "The cursor is not one that this server gave out.");
}

/** A cursor names the last key sent, so it holds on any replica and when the list changes. */
export function pageOf<Entry>(
  sorted: ReadonlyMap<string, Entry>,
  cursor: string | undefined,
  shows: (entry: Entry) => boolean,
): { entries: Entry[]; nextCursor?: string } {
  const after = cursor ? keyIn(cursor) : undefined;
  const entries: Entry[] = [];
  let lastKey = "";
  for (const [key, entry] of sorted) {
    if ((after !== undefined && key <= after) || !shows(entry)) continue;
    if (entries.length === PAGE_SIZE) {
      return { entries, nextCursor: Buffer.from(CURSOR_MARK + lastKey).toString("base64url") };
    }
    entries.push(entry);
    lastKey = key;
  }
  return { entries };
}
