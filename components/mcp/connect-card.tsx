"use client";
import type { ReactNode } from "react";
import { formatJson } from "@/components/api/exact-json";
import { Card } from "@/components/ui/card";
import { CodeBlock, CopyButton } from "@/components/ui/code";
import { Tabs } from "@/components/ui/tabs";

function examplesFor(url: string): { label: string; text: string; note: string }[] {
  const configuration = (more: object): string =>
    formatJson({ mcpServers: { portico: { type: "http", url, ...more } } });
  return [
    {
      label: "OAuth",
      text: configuration({}),
      note: "The client opens a page where each person signs in and chooses what it may call. A hosted client needs only the address.",
    },
    {
      label: "API key",
      text: configuration({ headers: { Authorization: "Bearer <API key>" } }),
      note: "A key can be narrowed to the tools that its holder needs.",
    },
    {
      label: "curl",
      text: [
        `curl '${url}'`,
        '-H "Authorization: Bearer $PORTICO_API_KEY"',
        "-H 'Content-Type: application/json'",
        `-d '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'`,
      ].join(" \\\n  "),
      note: "No handshake is needed, and the answer is plain JSON.",
    },
  ];
}

export function ConnectCard({ url }: { url: string }): ReactNode {
  const tabs = examplesFor(url).map(({ label, text, note }) => ({
    value: label,
    label,
    content: (
      <div className="flex flex-col gap-2">
        <CodeBlock label={`${label} example`} text={text} />
        <p className="text-xs text-muted">{note}</p>
      </div>
    ),
  }));
  return (
    <Card title="Connect a client">
      <div className="flex items-center gap-1.5">
        <code className="min-w-0 wrap-anywhere">{url}</code>
        <CopyButton text={url} label="Copy address" />
      </div>
      <Tabs label="Ways to connect" tabs={tabs} />
    </Card>
  );
}
