import type { ReactNode } from "react";
import { formatJson, parseExact } from "@/components/api/exact-json";
import { CodeBlock } from "@/components/ui/code";
import { plural } from "@/components/ui/format";

interface Message {
  headers: Record<string, string>;
  body: string;
  body_encoding: "text" | "base64";
}

/** Indents JSON, unless that would show anything but what was sent. */
function readable(body: string): string {
  try {
    const indented = formatJson(parseExact(body));
    const bare = (text: string): string => text.replace(/\s/g, "");
    return bare(indented) === bare(body) ? indented : body;
  } catch {
    return body;
  }
}

/** The body and headers of a request or a response. */
export function HttpMessage({ label, message }: { label: string; message: Message }): ReactNode {
  const headers = Object.entries(message.headers).map(([name, value]) => `${name}: ${value}`);
  return (
    <>
      {message.body && <CodeBlock wrap label={`${label} body`} text={readable(message.body)} />}
      {message.body_encoding === "base64" && (
        <p className="text-xs text-muted">The body is not text, so it is shown as base64.</p>
      )}
      <details>
        <summary className="py-1 text-xs text-muted">{plural(headers.length, "header")}</summary>
        <CodeBlock wrap label={`${label} headers`} text={headers.join("\n")} />
      </details>
    </>
  );
}
