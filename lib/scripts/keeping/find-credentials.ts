// Finds the credentials in data that a script sent or received. One is known by the name that it
// stands under, in a dict or in the text of a body, or else by a format that nothing else has.
import { isUtf8 } from "node:buffer";
import type { Data } from "@/lib/kernel/data/data";
import { dictEntries, dictGet, dictOf, isDict, isList } from "@/lib/kernel/data/dict";

/** What to put in the place of each piece of the data. */
export interface Rewriter {
  credential(value: string): string;
  /** Any text, once the credentials that it names have been rewritten. */
  text(text: string): string;
}

const NAME_ENDINGS =
  "token|secret|pass(?:word|wd|phrase)|pwd|authorization|cookie|credential|jwt|" +
  "(?:api|access|secret|private|auth|app|application|subscription|functions|signing)[_-]?key";
const CREDENTIAL_NAME = new RegExp(
  `(?:${NAME_ENDINGS}|(?:^|_)(?:auth|pass)|(?:^|client_)assertion|password_?(?:\\d|hash|confirm\\w*))s?$`,
);
/** Where a listing goes on, and counts such as `max_tokens`: they are worth seeing, and open nothing. */
const HARMLESS_NAME =
  /(?:page|next|continuation|pagination|sync|delta|skip|idempotency)_?token$|(?:max|total|input|output|prompt|completion|cached|reasoning)_tokens$/;
const MAY_NAME_ONE = new RegExp(`${NAME_ENDINGS}|auth|pass|assertion`, "i");

const SCHEME = /^((?:bearer|basic|token|digest|apikey|oauth|bot) +)(.+)$/is;
/** A script may read a JWT's claims, and they are worth nothing without its signature. */
const JWT_CLAIMS = /^(eyJ[\w-]+\.eyJ[\w-]+\.)([\w-]+)$/;
/** Shorter values are settings, such as a language. */
const COOKIE = /((?:^|[;,] *)(?!(?:path|domain|expires|max-age)=)[^=;, ]+=)([^;,]{8,})/gi;
const UNMISTAKABLE =
  /\bBearer (?=\S{0,64}\d)[\w.~+/=-]{16,}|(?<![\w-])eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+|\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[rs]k_live_|AIza|ya29\.)[\w-]{20,}/g;
const SHORTEST_NUMBER = 4;

/** A way to write a named value in a text. Its groups are what precedes the value, its name, and it. */
interface Syntax {
  field: RegExp;
  decode(written: string): string;
  encode(value: string): string;
}

const AS_WRITTEN = { decode: String, encode: String };

/** These are patterns and not parsers, because a kept body may be cut short or malformed. */
const SYNTAXES: Syntax[] = [
  {
    field: /("([\w.-]{1,64})"\s*:\s*")((?:[^"\\]|\\.){1,16384})/g,
    decode(written) {
      try {
        return JSON.parse(`"${written}"`) as string;
      } catch {
        return written;
      }
    },
    encode: (value) => JSON.stringify(value).slice(1, -1),
  },
  {
    field: /("([\w.-]{1,64})"\s*:\s*)(\d{4,15})(?![\d.eE])/g,
    decode: String,
    encode: (value) => JSON.stringify(value),
  },
  {
    field: /((?:^|[?&#])([\w.%[\]-]{1,64})=)([^&#\s"<>]+)/g,
    decode: (written) => new URLSearchParams(`=${written}`).get("") ?? written,
    encode: (value) => encodeURIComponent(value.toWellFormed()),
  },
  { field: /(; name="([^"]{1,64})"\r\n(?:[^\r\n]{1,200}\r\n){0,4}\r\n)([^\r\n]+)/g, ...AS_WRITTEN },
  { field: /(<([\w:.-]{1,64})(?: [^<>]{0,300})?>)([^<\s][^<]*)/g, ...AS_WRITTEN },
];

/** Such as `X-Partner-Token`, `clientSecret` and `user[password]`. */
export function isCredentialName(name: Data | undefined): name is string {
  if (typeof name !== "string" || name.length > 100 || !MAY_NAME_ONE.test(name)) return false;
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .replace(/(?:%5[bd]|[^a-z\d])+/g, "_")
    .replace(/_$/, "");
  return CREDENTIAL_NAME.test(words) && !HARMLESS_NAME.test(words);
}

/** Rewrites the secret part of a credential, and leaves what a script may need to parse it. */
function rewriteCredential(value: string, name: string, rewriter: Rewriter): string {
  if (/cookie/i.test(name) && value.includes("=")) {
    const rewrite = (_: string, before: string, secret: string): string =>
      before + rewriteCredential(secret, "", rewriter);
    return value.replace(COOKIE, rewrite);
  }
  const [, scheme = "", token = value] = SCHEME.exec(value) ?? [];
  const [, claims = "", secret = token] = JWT_CLAIMS.exec(token) ?? [];
  return secret ? scheme + claims + rewriter.credential(secret) : value;
}

function rewriteFields(text: string, syntax: Syntax, rewriter: Rewriter): string {
  return text.replace(syntax.field, (whole, before: string, name: string, written: string) => {
    if (!isCredentialName(name)) return whole;
    const value = syntax.decode(written);
    const rewritten = rewriteCredential(value, name, rewriter);
    return rewritten === value ? whole : before + syntax.encode(rewritten);
  });
}

function rewriteText(text: string, rewriter: Rewriter): string {
  let rewritten = text;
  if (MAY_NAME_ONE.test(text)) {
    for (const syntax of SYNTAXES) rewritten = rewriteFields(rewritten, syntax, rewriter);
  }
  return rewriter.text(
    rewritten.replace(UNMISTAKABLE, (found) => rewriteCredential(found, "", rewriter)),
  );
}

/** `name` is the one that `value` stands under. */
export function rewriteCredentials(value: Data, rewriter: Rewriter, name?: Data): Data {
  if (typeof value === "string") {
    if (!isCredentialName(name)) return rewriteText(value, rewriter);
    return rewriter.text(rewriteCredential(value, name, rewriter));
  }
  if (Number.isSafeInteger(value) && isCredentialName(name)) {
    const digits = (value as number).toString();
    const rewritten = digits.length >= SHORTEST_NUMBER ? rewriter.credential(digits) : digits;
    return rewritten === digits ? value : rewritten;
  }
  if (value instanceof Uint8Array) {
    const encoding = isUtf8(value) ? "utf8" : "latin1";
    const text = Buffer.from(value).toString(encoding);
    return new Uint8Array(
      Buffer.from(rewriteCredentials(text, rewriter, name) as string, encoding),
    );
  }
  if (isList(value)) return value.map((item) => rewriteCredentials(item, rewriter, name));
  if (!isDict(value)) return value;
  // As in `{"key": "access_token", "value": …}` and `{"token": {"value": …}}`.
  const nameOfValue = [dictGet(value, "key"), dictGet(value, "name"), name].find(isCredentialName);
  return dictOf(
    dictEntries(value).map(([key, item]) => [
      key,
      rewriteCredentials(item, rewriter, key === "value" ? nameOfValue : key),
    ]),
  );
}
