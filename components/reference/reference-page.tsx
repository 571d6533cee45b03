"use client";
import { BookOpen, Download, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { urlOf } from "@/components/api/client";
import { useApiQuery } from "@/components/api/hooks";
import { authModeLabel } from "@/components/endpoint/auth-modes";
import { sampleJson } from "@/components/endpoint/samples";
import {
  API_KEY_HEADER,
  BOT_CHECK_HEADER,
  curlCommand,
  samplePath,
} from "@/components/endpoint/snippets";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Facts, Section } from "@/components/ui/card";
import { Code, CodeBlock } from "@/components/ui/code";
import { SearchInput } from "@/components/ui/input";
import { Page } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";

const ROUTE = "GET /portal/endpoints/openapi.json";
const PAGE_SIZE = 50;

/** The parts of the OpenAPI document that this page shows. */
interface Operation {
  operationId: string;
  summary: string;
  description: string;
  "x-auth-mode": string;
  parameters: { name: string; in: string }[];
  requestBody?: { description: string; content: Record<string, { schema?: object }> };
  security: object[];
  responses: Record<string, { description: string }>;
}

interface OpenApiDocument {
  servers: { url: string }[];
  paths: Record<string, Record<string, Operation>>;
}

type Entry = Operation & { method: string; path: string; baseUrl: string; document: object };

function entriesOf(document: OpenApiDocument): Entry[] {
  const { servers, paths } = document;
  const baseUrl = servers[0]?.url ?? "";
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, operation]) => ({
      ...operation,
      method: method.toUpperCase(),
      path,
      baseUrl,
      document,
    })),
  );
}

export function ReferencePage(): ReactNode {
  const openApi = useApiQuery(ROUTE, {});
  const [{ q, open }, setUrl] = useUrlState({ q: "", open: "" });
  const [shown, setShown] = useState(PAGE_SIZE);
  const matches = ({ path, description }: Entry): boolean =>
    `${path} ${description}`.toLowerCase().includes(q.trim().toLowerCase());
  const entries =
    openApi.data && entriesOf(openApi.data as unknown as OpenApiDocument).filter(matches);
  const download = (
    <Button asChild icon={Download}>
      <a href={urlOf(ROUTE, {})} download="openapi.json">
        OpenAPI
      </a>
    </Button>
  );
  const empty = q ? (
    <EmptyState icon={SearchX} title="No endpoint matches" />
  ) : (
    <EmptyState icon={BookOpen} title="Nothing is published yet">
      Each endpoint that you may call appears here, described by its handler’s docstring.
    </EmptyState>
  );
  return (
    <Page
      title="Endpoint reference"
      description="What is published, and how to call it."
      actions={download}
    >
      <SearchInput
        label="Search endpoints"
        value={q}
        onChange={(q) => setUrl({ q })}
        className="sm:w-72"
      />
      <Card flush>
        <QueryView query={{ ...openApi, data: entries }} empty={empty}>
          {(found) => (
            <ul className="divide-y">
              {found.slice(0, shown).map((entry) => {
                const isOpen = entry.operationId === open;
                return (
                  <li key={entry.operationId}>
                    <EntryHeading
                      entry={entry}
                      isOpen={isOpen}
                      onToggle={() => setUrl({ open: isOpen ? "" : entry.operationId })}
                    />
                    {isOpen && <EntryDetails entry={entry} />}
                  </li>
                );
              })}
              {found.length > shown && (
                <li className="p-2 text-center">
                  <Button variant="ghost" size="sm" onClick={() => setShown(shown + PAGE_SIZE)}>
                    Load more
                  </Button>
                </li>
              )}
            </ul>
          )}
        </QueryView>
      </Card>
      <p className="text-xs text-muted">
        Portico’s own REST API has{" "}
        <a href="/api/v1/openapi.json" className="link">
          an OpenAPI document
        </a>{" "}
        too.
      </p>
    </Page>
  );
}

function EntryHeading({
  entry,
  isOpen,
  onToggle,
}: {
  entry: Entry;
  isOpen: boolean;
  onToggle(): void;
}): ReactNode {
  return (
    <button
      aria-expanded={isOpen}
      onClick={onToggle}
      className="flex w-full flex-wrap items-center gap-x-3 gap-y-1 px-4 py-2.5 text-left -outline-offset-2 hover:bg-subtle/60"
    >
      <Badge mono tone={entry.method === "GET" ? "info" : "accent"} className="w-14 justify-center">
        {entry.method}
      </Badge>
      <code className="min-w-0 font-medium wrap-anywhere max-sm:flex-1">{entry.path}</code>
      <span className="min-w-0 flex-1 truncate text-muted max-sm:basis-full">{entry.summary}</span>
      <Badge className="max-sm:hidden">{authModeLabel(entry["x-auth-mode"])}</Badge>
    </button>
  );
}

function headersOf(entry: Entry): string[] {
  const credential = entry["x-auth-mode"] === "signed_in" ? API_KEY_HEADER : BOT_CHECK_HEADER;
  const signature = entry.parameters.filter((parameter) => parameter.in === "header");
  return [
    ...(entry.security.length > 0 ? [credential] : []),
    ...signature.map(({ name }) => `${name.replace(/[$`]/g, "\\$&")}: …`),
  ];
}

/** Shows what is between backticks as code. */
function withCode(text: string): ReactNode {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 === 1 ? <Code key={index}>{part}</Code> : part));
}

function EntryDetails({ entry }: { entry: Entry }): ReactNode {
  const { method, baseUrl, path, parameters, responses } = entry;
  const schema = entry.requestBody?.content["application/json"]?.schema;
  const body = schema && sampleJson(entry.document, schema);
  const names = parameters.map((parameter) => `${parameter.name} (${parameter.in})`).join(", ");
  const answers = Object.entries(responses).map(
    ([status, { description }]) =>
      [status === "default" ? "Other" : status, withCode(description)] as const,
  );
  return (
    <div className="grid gap-x-8 gap-y-4 border-t bg-canvas/60 p-4 lg:grid-cols-2">
      <div className="flex min-w-0 flex-col gap-4">
        <p className="wrap-anywhere whitespace-pre-wrap">{withCode(entry.description)}</p>
        <Facts
          facts={{
            Callers: authModeLabel(entry["x-auth-mode"]),
            Parameters: names || null,
            Body: entry.requestBody?.description,
          }}
        />
        <CodeBlock
          label="curl command"
          text={curlCommand({
            url: baseUrl + samplePath(path),
            method,
            headers: headersOf(entry),
            body,
          })}
        />
      </div>
      <Section title="Answers">
        <Facts facts={Object.fromEntries(answers)} />
      </Section>
    </div>
  );
}
