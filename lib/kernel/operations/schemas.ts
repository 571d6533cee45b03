import { z } from "zod";
import type { Data } from "@/lib/kernel/data/data";

/** Any value that a script can hold. As an input, list its field in `exactFields`. */
export const scriptData: z.ZodType<Data, unknown> = z.custom<Data>((value) => value !== undefined);

/** An instant in an answer: `Date.prototype.toISOString`. */
export const timestamp = z.iso.datetime();

export const deleted = z.object({ deleted: z.literal(true) });

/** The query fields of every list. */
export const paging = {
  limit: z.coerce.number<number | string>().int().min(1).max(1000).default(100),
  cursor: z.string().max(500).optional(),
};

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next_cursor: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next_cursor: z.string().nullable() });
}

/** Makes a page from a query that asked for `limit + 1` rows: the extra one shows that more follow. */
export function toPage<Item>(
  rows: Item[],
  limit: number,
  cursorOf: (last: Item) => string,
): Page<Item> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, next_cursor: rows.length > limit && last ? cursorOf(last) : null };
}

/** The items of every page of a list. */
export async function readAllPages<Item>(
  read: (page: { limit: number; cursor?: string }) => Promise<Page<Item>>,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await read({ limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}
