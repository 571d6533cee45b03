"use client";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { TrafficCard } from "@/components/charts/traffic-card";
import { RecentFailuresCard } from "@/components/failures/recent-failures-card";
import { InstallExampleButton } from "@/components/scripts/install-example-button";
import { NewScriptButton } from "@/components/scripts/script-list";
import { useMe } from "@/components/shell/session";
import { Card } from "@/components/ui/card";
import { Page } from "@/components/ui/page";
import { QueryView } from "@/components/ui/states";
import { AttentionCard } from "./attention-card";
import { WallsCard } from "./walls-card";

const STEPS = [
  [
    "Write",
    "A small function in Starlark or Python, which can query databases, call APIs and send mail.",
  ],
  ["Publish", "As an HTTP endpoint, as an MCP tool for agents, or on a schedule."],
  ["Watch", "Every call is audited, and one that fails can be replayed against your fix."],
];

export function OverviewPage(): ReactNode {
  if (!useMe().can_manage_scripts) redirect("/reference");
  return <Overview />;
}

function Overview(): ReactNode {
  const isAdmin = useMe().isAdmin;
  const anyScript = useApiQuery("GET /portal/scripts", { limit: 1 });
  return (
    <Page title="Overview" actions={<NewScriptButton />}>
      <AttentionCard />
      <QueryView query={{ ...anyScript, data: anyScript.data?.items }} empty={<Welcome />}>
        {() => (
          <>
            <TrafficCard />
            <RecentFailuresCard />
          </>
        )}
      </QueryView>
      {isAdmin && <WallsCard />}
    </Page>
  );
}

function Welcome(): ReactNode {
  return (
    <Card title="Publish your first function">
      <ol className="grid gap-x-8 gap-y-4 py-2 md:grid-cols-3">
        {STEPS.map(([title, text], index) => (
          <li key={title} className="flex gap-3">
            <span className="grid size-6 shrink-0 place-items-center rounded-full bg-accent-soft text-xs font-semibold text-accent">
              {index + 1}
            </span>
            <div>
              <p className="text-base/6 font-medium">{title}</p>
              <p className="text-muted">{text}</p>
            </div>
          </li>
        ))}
      </ol>
      <div className="flex flex-wrap items-center gap-3 border-t pt-4">
        <InstallExampleButton />
        <p className="text-muted">An orders table, and an endpoint that looks an order up.</p>
      </div>
    </Card>
  );
}
