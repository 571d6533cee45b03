"use client";
import type { ReactNode } from "react";
import { TrafficCard } from "@/components/charts/traffic-card";
import { RecentFailuresCard } from "@/components/failures/recent-failures-card";
import { humanize } from "@/components/ui/format";
import { Segmented } from "@/components/ui/toggles";
import { useUrlState } from "@/components/ui/use-url-state";
import type { DeclarationStatus } from "@/lib/triggers/mcp/declared/status";

/** The traffic and failures of a script's tools, its resources or its prompts. */
export function ToolsActivity(props: { scriptId: string; tools: DeclarationStatus[] }): ReactNode {
  const [url, setUrl] = useUrlState({ source: "" });
  const kinds = [...new Set(props.tools.map(({ kind }) => kind))];
  const source = kinds.find((kind) => kind === url.source) ?? kinds[0] ?? "tool";
  return (
    <>
      {kinds.length > 1 && (
        <Segmented
          label="Activity of"
          className="self-start"
          options={kinds.map((value) => ({ value, label: `${humanize(value)}s` }))}
          value={source}
          onChange={(kind) => setUrl({ source: kind })}
        />
      )}
      <TrafficCard scriptId={props.scriptId} source={source} />
      <RecentFailuresCard scriptId={props.scriptId} source={source} />
    </>
  );
}
