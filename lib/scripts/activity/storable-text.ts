/** A caller's or script's text, cut to `maxLength`, without what a PostgreSQL text cannot hold. */
export function storableText(text: string, maxLength: number): string {
  const cut = text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
  return cut.toWellFormed().replaceAll("\0", "\uFFFD");
}
