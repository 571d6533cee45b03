"use client";
import { Braces } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Output } from "@/components/api/client";
import { useApiQuery } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { QueryView } from "@/components/ui/states";
import type { McpSettings } from "@/lib/triggers/mcp/settings";
import { ConnectCard } from "./connect-card";
import { DeclarationsCard } from "./declarations-card";
import { GrantsTable } from "./grants-table";
import { PolicyCard } from "./policy-card";
import { SettingsJsonDialog } from "./settings-json";

export function McpSettingsPage(): ReactNode {
  const settings = useApiQuery("GET /admin/settings/mcp", {});
  const status = useApiQuery("GET /admin/mcp/status", {});
  const [editing, setEditing] = useState(false);
  const edit = (
    <Button icon={Braces} disabled={!settings.data} onClick={() => setEditing(true)}>
      Edit as JSON
    </Button>
  );
  return (
    <Page
      title="MCP"
      description="What agents can call. A saved change takes effect at once, and connected clients are told."
      actions={edit}
    >
      <QueryView query={settings}>
        {(saved) => (
          <QueryView query={status}>
            {(live) => <Sections settings={saved} status={live} />}
          </QueryView>
        )}
      </QueryView>
      {editing && settings.data && (
        <SettingsJsonDialog settings={settings.data} onClose={() => setEditing(false)} />
      )}
    </Page>
  );
}

function Sections({
  settings,
  status,
}: {
  settings: McpSettings;
  status: Output<"GET /admin/mcp/status">;
}): ReactNode {
  const tools = status.endpoints;
  const refused = tools.filter((tool) => tool.refused).length;
  const blocked = tools.filter((tool) => tool.blocked).length;
  return (
    <>
      {status.standby && (
        <Notice tone="warning">
          This replica is on standby: it refuses declared tools and every mutation.
        </Notice>
      )}
      {refused > 0 && (
        <Notice tone="danger">
          {refused === 1 ? "One declaration is" : `${refused} declarations are`} refused: see below
          for why. The others are not affected.
        </Notice>
      )}
      {blocked > 0 && (
        <Notice tone="warning">
          {blocked === 1 ? "One tool is" : `${blocked} tools are`} blocked: see below for why.
        </Notice>
      )}
      <div className="grid gap-4 lg:grid-cols-2 *:min-w-0">
        <PolicyCard settings={settings} tools={tools} />
        <ConnectCard url={status.url} />
      </div>
      <DeclarationsCard settings={settings} tools={tools} />
      <Card
        flush
        title="OAuth grants"
        description="The apps that people have allowed to call tools as them."
      >
        <GrantsTable scope="admin" />
      </Card>
    </>
  );
}
