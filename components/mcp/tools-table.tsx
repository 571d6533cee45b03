"use client";
import { Pencil, Play, Trash2 } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useMe } from "@/components/shell/session";
import { Badge } from "@/components/ui/badge";
import { IconButton } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm";
import { humanize } from "@/components/ui/format";
import { LabelledText } from "@/components/ui/labelled-text";
import { type Column, Table } from "@/components/ui/table";
import type { ToolStanding } from "@/lib/triggers/mcp/declared/standing";
import { ContentDialog } from "./content-dialog";
import { ToolDialog } from "./tool-dialog";
import { functionNameOf } from "./tool-values";
import { TryDialog } from "./try-dialog";

interface ToolsTableProps {
  tools: ToolStanding[];
  /** Names each tool's script, for a list that spans scripts. */
  withScripts?: boolean;
  onRemove(tool: ToolStanding): Promise<unknown>;
}

function nameOf({ name }: ToolStanding): string {
  return name || "(no name)";
}

function describeRemoval(tool: ToolStanding, all: ToolStanding[]): string {
  if (tool.copy > 0) return "Only this refused copy is removed. The first of this name stays.";
  if (all.some(({ name, copy }) => name === tool.name && copy > 0)) {
    return "This declaration is lost, and the next one of this name takes its place.";
  }
  return "Agents can no longer call it, and its declaration is lost. The function stays.";
}

function Summary({ tool }: { tool: ToolStanding }): ReactNode {
  return (
    <div className="flex flex-col gap-0.5 py-1.5 wrap-anywhere">
      <div className="flex flex-wrap items-center gap-1.5">
        <code className="font-medium">{nameOf(tool)}</code>
        {tool.refused && <Badge tone="danger">Refused</Badge>}
        {!tool.refused && !tool.registered && <Badge tone="warning">Off</Badge>}
        {tool.blocked && <Badge tone="danger">Blocked</Badge>}
        {tool.kind !== "tool" && <Badge tone="accent">{humanize(tool.kind)}</Badge>}
        {tool.uri && <code className="text-xs text-muted">{tool.uri}</code>}
        {!tool.refused && tool.kind === "tool" && (
          <Badge tone={tool.readOnly ? "neutral" : "info"}>
            {tool.readOnly ? "Read-only" : "May write"}
          </Badge>
        )}
        {tool.destructive && <Badge tone="danger">Destructive</Badge>}
        {tool.approval && <Badge tone="accent">Needs approval</Badge>}
        {tool.discoverable && <Badge>Discoverable</Badge>}
      </div>
      {tool.refused ? (
        <p className="text-xs text-danger">{tool.registrationError}</p>
      ) : (
        <p className="line-clamp-2 text-xs text-muted">{tool.description}</p>
      )}
      {tool.blocked && (
        <p className="text-xs text-danger">
          <LabelledText>{tool.blocked}</LabelledText>
        </p>
      )}
      {!tool.blocked && tool.cannotTry && <p className="text-xs text-muted">{tool.cannotTry}</p>}
    </div>
  );
}

function FunctionLink({ tool }: { tool: ToolStanding }): ReactNode {
  const path = [tool.project, tool.function].filter(Boolean).join("/");
  if (!tool.scriptId) return path;
  return (
    <Link href={`/automations/${tool.scriptId}/tools`} prefetch={false} className="link">
      {path}
    </Link>
  );
}

export function ToolsTable({ tools, withScripts, onRemove }: ToolsTableProps): ReactNode {
  const { isAdmin } = useMe();
  const [open, setOpen] = useState<{
    action: "try" | "edit" | "remove";
    tool: ToolStanding;
  }>();
  const close = (): void => setOpen(undefined);
  const columns: Column<ToolStanding>[] = [
    { header: "Tool", className: "w-full", cell: (tool) => <Summary tool={tool} /> },
    {
      header: "Function",
      hideBelow: "md",
      className: "max-w-64 truncate xl:max-w-md font-mono text-xs",
      cell: (tool) => (withScripts ? <FunctionLink tool={tool} /> : `${functionNameOf(tool)}()`),
    },
    {
      header: "Actions",
      hideHeader: true,
      cell: (tool) => (
        <div className="flex justify-end gap-1">
          {tool.registered && !tool.blocked && !tool.cannotTry && (
            <IconButton
              label={`Try ${tool.name}`}
              icon={Play}
              onClick={() => setOpen({ action: "try", tool })}
            />
          )}
          {isAdmin && tool.scriptId && (
            <IconButton
              label={`Edit ${nameOf(tool)}`}
              icon={Pencil}
              onClick={() => setOpen({ action: "edit", tool })}
            />
          )}
          {/* A script's own route finds a declaration by its name. */}
          {isAdmin && (withScripts || tool.name) && (
            <IconButton
              label={`Remove ${nameOf(tool)}`}
              icon={Trash2}
              onClick={() => setOpen({ action: "remove", tool })}
            />
          )}
        </div>
      ),
    },
  ];
  const scriptId = open?.tool.scriptId;
  const EditDialog = open?.tool.kind === "tool" ? ToolDialog : ContentDialog;
  return (
    <>
      <Table
        label="Declared tools"
        columns={columns}
        rows={tools}
        rowKey={({ name }, index) => `${index} ${name}`}
      />
      {open?.action === "try" && scriptId && (
        <TryDialog scriptId={scriptId} tool={open.tool} onClose={close} />
      )}
      {open?.action === "edit" && scriptId && (
        <EditDialog scriptId={scriptId} tool={open.tool} onClose={close} />
      )}
      {open?.action === "remove" && (
        <ConfirmDialog
          title={`Remove ${nameOf(open.tool)}?`}
          description={describeRemoval(open.tool, tools)}
          confirmLabel={`Remove ${open.tool.kind}`}
          onConfirm={() => onRemove(open.tool)}
          onClose={close}
        />
      )}
    </>
  );
}
