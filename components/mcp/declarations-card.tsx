"use client";
import { Plug, Plus } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useEdit } from "@/components/api/edits";
import { formatJson } from "@/components/api/exact-json";
import { useApiList } from "@/components/api/hooks";
import { qualifiedName } from "@/components/scripts/labels";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Dialog } from "@/components/ui/dialog";
import { formatCount } from "@/components/ui/format";
import { SearchInput } from "@/components/ui/input";
import { EmptyState, QueryView } from "@/components/ui/states";
import { LoadMore } from "@/components/ui/table";
import type { ToolStanding } from "@/lib/triggers/mcp/declared/standing";
import type { McpSettings } from "@/lib/triggers/mcp/settings";
import { ToolDialog } from "./tool-dialog";
import { ToolsTable } from "./tools-table";

const MAX_ROWS = 100;
const SEARCH_FROM = 10;

function ScriptPicker({
  onPick,
  onClose,
}: {
  onPick(id: string): void;
  onClose(): void;
}): ReactNode {
  const [q, setQ] = useState("");
  const scripts = useApiList("GET /portal/scripts", { q, limit: 20 });
  const write = (
    <Button asChild>
      <Link href="/automations/new">Write a script</Link>
    </Button>
  );
  return (
    <Dialog size="sm" title="Which script has the function?" onClose={onClose}>
      <SearchInput label="Search scripts" value={q} onChange={setQ} />
      <QueryView query={scripts} empty={<EmptyState title="No script found" action={write} />}>
        {(rows) => (
          <div className="flex flex-col">
            {rows.map((script) => (
              <Button
                key={script.id}
                variant="ghost"
                className="justify-start font-mono"
                onClick={() => onPick(script.id)}
              >
                <span className="truncate">{qualifiedName(script)}</span>
              </Button>
            ))}
            <LoadMore list={scripts} />
          </div>
        )}
      </QueryView>
    </Dialog>
  );
}

export function DeclarationsCard({
  settings,
  tools,
}: {
  settings: McpSettings;
  tools: ToolStanding[];
}): ReactNode {
  const [search, setSearch] = useState("");
  const [adding, setAdding] = useState<{ scriptId?: string }>();
  const change = useEdit("PUT /admin/settings/mcp", {
    read: "GET /admin/settings/mcp",
    // The entry is looked for in the current settings, and the rest of them is kept.
    toValues: () => ({}),
    success: "The tool is removed",
  });
  const matches = tools
    .filter((tool) =>
      `${tool.name} ${tool.project}/${tool.function}`.toLowerCase().includes(search.toLowerCase()),
    )
    .sort(
      (a, b) => Number(b.refused) - Number(a.refused) || Number(!!b.blocked) - Number(!!a.blocked),
    );

  /** A refused entry may have no name, or another's, so it is found by all that it says. */
  function remove(tool: ToolStanding): Promise<unknown> {
    const shown = formatJson(settings.scripting.endpoints[tools.indexOf(tool)]);
    function without(current: McpSettings): McpSettings {
      const { endpoints } = current.scripting;
      const place = endpoints.findLastIndex((entry) => formatJson(entry) === shown);
      if (place < 0 || !tools.includes(tool))
        throw new Error("It has changed in the meantime. Close this and look again.");
      return { ...current, scripting: { endpoints: endpoints.toSpliced(place, 1) } };
    }
    return change.mutateAsync({ shown: settings, input: without });
  }

  const actions = (
    <>
      {(tools.length >= SEARCH_FROM || search) && (
        <SearchInput label="Search tools" value={search} onChange={setSearch} />
      )}
      <Button size="sm" icon={Plus} onClick={() => setAdding({})}>
        Declare a tool
      </Button>
    </>
  );
  const close = (): void => setAdding(undefined);
  return (
    <Card flush title="Declared tools" actions={actions}>
      {matches.length > 0 ? (
        <ToolsTable withScripts tools={matches.slice(0, MAX_ROWS)} onRemove={remove} />
      ) : (
        <EmptyState icon={Plug} title={search ? "No tool matches" : "No tool is declared"}>
          Each function that you declare becomes one tool, with its own description and arguments.
        </EmptyState>
      )}
      {matches.length > MAX_ROWS && (
        <p className="border-t p-3 text-center text-xs text-muted">
          These are {MAX_ROWS} of {formatCount(matches.length)}. Search to find the others.
        </p>
      )}
      {adding && !adding.scriptId && (
        <ScriptPicker onPick={(scriptId) => setAdding({ scriptId })} onClose={close} />
      )}
      {adding?.scriptId && <ToolDialog scriptId={adding.scriptId} onClose={close} />}
    </Card>
  );
}
