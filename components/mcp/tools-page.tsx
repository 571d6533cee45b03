"use client";
import { ChevronDown, Plug } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import type { Output } from "@/components/api/client";
import { useEdit } from "@/components/api/edits";
import { useApiQuery } from "@/components/api/hooks";
import { OpenEditorButton } from "@/components/scripts/open-editor-button";
import { useScript } from "@/components/scripts/script-context";
import { useMe } from "@/components/shell/session";
import { Button, IconButton } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { PageBody } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { ConnectCard } from "./connect-card";
import { ContentDialog, type NewContent } from "./content-dialog";
import { PublishAs } from "./publish-as";
import { ToolDialog } from "./tool-dialog";
import { functionNameOf, valuesOf } from "./tool-values";
import { ToolsActivity } from "./tools-activity";
import { ToolsTable } from "./tools-table";

type ScriptTools = Output<"GET /portal/scripts/{id}/tools">;
type Candidate = ScriptTools["functions"][number];

export function ToolsPage(): ReactNode {
  const { id } = useScript();
  return (
    <QueryView query={useApiQuery("GET /portal/scripts/{id}/tools", { id })}>
      {(offer) =>
        offer.tools.length + offer.functions.length > 0 ? <Tools offer={offer} /> : <NoFunctions />
      }
    </QueryView>
  );
}

function NoFunctions(): ReactNode {
  return (
    <EmptyState
      icon={Plug}
      title="This script has no function to publish"
      className="mt-10"
      action={<OpenEditorButton />}
    >
      Define a function and save. Its parameters become the tool's arguments, and its docstring the
      description.
    </EmptyState>
  );
}

function Warnings({ offer }: { offer: ScriptTools }): ReactNode {
  const { status } = useScript();
  const { isAdmin } = useMe();
  const settings = isAdmin && (
    <Link href="/admin/settings/mcp" className="link">
      MCP settings
    </Link>
  );
  return (
    <>
      {!offer.enabled && (
        <Notice tone="warning" action={settings}>
          Declared tools are turned off, so no agent can call these.
        </Notice>
      )}
      {status !== "active" && (
        <Notice tone="warning">The script is {status}, so its tools are refused.</Notice>
      )}
      {offer.warnings.map(({ line, message }) => (
        <Notice key={`${line} ${message}`} tone="warning">
          Line {line}: {message}
        </Notice>
      ))}
    </>
  );
}

function Tools({ offer }: { offer: ScriptTools }): ReactNode {
  const { id } = useScript();
  const [publishing, setPublishing] = useState<string>();
  const [content, setContent] = useState<NewContent>();
  const { isAdmin } = useMe();
  const [first] = offer.functions;
  const remove = useEdit("DELETE /portal/scripts/{id}/tools/{name}", {
    read: "GET /portal/scripts/{id}/tools",
    toValues: ({ tools }) =>
      Object.fromEntries(
        tools.map((tool) => [
          tool.copy ? `${tool.name} (copy ${tool.copy})` : tool.name,
          valuesOf(tool),
        ]),
      ),
    success: "The tool is removed",
  });
  const published = offer.tools.map(functionNameOf);
  const others = offer.functions.filter(({ name }) => !published.includes(name));
  const hasTools = offer.tools.length > 0;
  const addContent = isAdmin && first && (
    <PublishAs
      trigger={
        <Button size="sm" icon={ChevronDown}>
          Resource or prompt
        </Button>
      }
      onPick={(kind) => setContent({ kind, candidate: first })}
    />
  );
  return (
    <PageBody narrow={!hasTools}>
      {hasTools && <Warnings offer={offer} />}
      {hasTools && (
        <Card flush title="Published" actions={addContent}>
          <ToolsTable
            tools={offer.tools}
            onRemove={({ name, copy }) =>
              remove.mutateAsync({ shown: offer, input: { id, name, copy } })
            }
          />
        </Card>
      )}
      {others.length > 0 && (
        <FunctionsCard functions={others} onPublish={setPublishing} onPublishAs={setContent} />
      )}
      {hasTools && (
        <>
          <ToolsActivity scriptId={id} tools={offer.tools} />
          <ConnectCard url={offer.url} />
        </>
      )}
      {publishing && (
        <ToolDialog
          scriptId={id}
          functionName={publishing}
          onClose={() => setPublishing(undefined)}
        />
      )}
      {content && (
        <ContentDialog scriptId={id} tool={content} onClose={() => setContent(undefined)} />
      )}
    </PageBody>
  );
}

function FunctionsCard(props: {
  functions: Candidate[];
  onPublish(name: string): void;
  onPublishAs(content: NewContent): void;
}): ReactNode {
  const { isAdmin } = useMe();
  const columns: Column<Candidate>[] = [
    {
      header: "Function",
      className: "w-full",
      cell: ({ name, doc, input_schema }) => (
        <div className="py-1.5 wrap-anywhere">
          <code>
            {name}({Object.keys(input_schema.properties as object).join(", ")})
          </code>
          <p className="line-clamp-1 text-xs text-muted">{doc?.split("\n")[0]}</p>
        </div>
      ),
    },
    {
      header: "Actions",
      hideHeader: true,
      cell: (candidate) =>
        isAdmin && (
          <div className="flex items-center gap-1">
            <Button
              size="sm"
              aria-label={`Publish ${candidate.name}`}
              onClick={() => props.onPublish(candidate.name)}
            >
              Publish
            </Button>
            <PublishAs
              trigger={<IconButton label={`More for ${candidate.name}`} icon={ChevronDown} />}
              onPick={(kind) => props.onPublishAs({ kind, candidate })}
            />
          </div>
        ),
    },
  ];
  const who = isAdmin ? "Publish one" : "An administrator can publish one";
  return (
    <Card
      flush
      title="Functions"
      description={`${who} as an MCP tool, resource or prompt, and agents can use it at once.`}
    >
      <Table
        label="Functions that are not published"
        columns={columns}
        rows={props.functions}
        rowKey={({ name }) => name}
      />
    </Card>
  );
}
