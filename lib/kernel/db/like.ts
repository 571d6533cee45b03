/** Prisma's `contains` is a `LIKE` pattern, in which a searcher's `%` and `_` would match anything. */
export function containing(text: string): { contains: string; mode: "insensitive" } {
  return { contains: text.replace(/[\\%_]/g, "\\$&"), mode: "insensitive" };
}
