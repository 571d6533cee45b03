import { storableText } from "../activity/storable-text";

/** Escaped, this still fits one Slack message. The notice's link leads to the whole. */
const MAX_QUOTE_LENGTH = 600;

/** Who gets a notice by mail. When none of them is an enabled user, the administrators do. */
export type Audience = { ownerOf: string } | { roles: readonly string[] } | { userId: string };

/** Stored rows depend on these names. */
export interface Notice {
  audience: Audience;
  subject: string;
  /** Portico's own words, a paragraph each. */
  paragraphs: string[];
  /** What a script or its caller wrote. It follows the first paragraph. */
  quote?: string;
  /** The path of the portal's page on which it is dealt with. */
  page: string;
}

/** Marks every line, so that a caller's text cannot pass for Portico's words or for its link. */
function quoted(text: string): string {
  const lines = storableText(text, MAX_QUOTE_LENGTH).split(/\r\n|[\n\v\f\r\x85\u2028\u2029]/);
  return lines.map((line) => `> ${line.replace(/[\p{Cc}\p{Bidi_Control}]/gu, " ")}`).join("\n");
}

export function mailText({ paragraphs, quote, page }: Notice, baseUrl: string): string {
  const [first, ...rest] = paragraphs;
  return [first, quote && quoted(quote), ...rest, baseUrl + page].filter(Boolean).join("\n\n");
}

/** Slack reads `<!channel>` and `<address|label>` even where it reads no other markup. */
export function slackBody(notice: Notice, baseUrl: string): string {
  const text = `${notice.subject}\n\n${mailText(notice, baseUrl)}`
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
  return JSON.stringify({ text, mrkdwn: false, unfurl_links: false, unfurl_media: false });
}
