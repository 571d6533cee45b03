"use client";
import { Download, Eye, History } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useApiList } from "@/components/api/hooks";
import { useScript } from "@/components/scripts/script-context";
import { IconButton } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Dialog } from "@/components/ui/dialog";
import { formatBytes } from "@/components/ui/format";
import { QueryView } from "@/components/ui/states";
import { LoadMore } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { OutputView } from "@/lib/triggers/runs/schemas";

export function OutputList({
  outputs,
  onHistory,
}: {
  outputs: OutputView[];
  onHistory?(name: string): void;
}): ReactNode {
  const [viewed, setViewed] = useState<OutputView>();
  return (
    <>
      <ul className="divide-y">
        {outputs.map((output) => (
          <li
            key={`${output.name} ${output.version}`}
            className="flex items-center gap-1 py-2 pr-3 pl-4"
          >
            <div className="min-w-0 flex-1">
              <p className="truncate font-medium">{output.name}</p>
              <p className="text-xs text-muted">
                Version {output.version} · {output.format.toUpperCase()} ·{" "}
                {formatBytes(output.size)} · <Time value={output.created_at} />
              </p>
            </div>
            {onHistory && output.version > 1 && (
              <IconButton
                label={`Versions of ${output.name}`}
                icon={History}
                onClick={() => onHistory(output.name)}
              />
            )}
            {output.format === "html" && (
              <IconButton
                label={`View ${output.name}`}
                icon={Eye}
                onClick={() => setViewed(output)}
              />
            )}
            <IconButton asChild label={`Download ${output.name}`} icon={Download}>
              <a href={output.download_url} download />
            </IconButton>
          </li>
        ))}
      </ul>
      {viewed && (
        <Dialog
          size="xl"
          title={viewed.name}
          description="Sandboxed: it cannot reach the portal or your session."
          onClose={() => setViewed(undefined)}
        >
          <iframe
            title={viewed.name}
            src={viewed.view_url}
            sandbox="allow-scripts"
            className="h-[64dvh] w-full rounded-md border bg-[white] scheme-light"
          />
        </Dialog>
      )}
    </>
  );
}

/** The newest version of each output. It takes no room while there is none. */
export function LatestOutputsCard(): ReactNode {
  const outputs = useApiList(
    "GET /portal/scripts/{id}/outputs",
    { id: useScript().id, limit: 20 },
    { refetchInterval: 5000 },
  );
  const [historyOf, setHistoryOf] = useState<string>();
  if (!outputs.error && !outputs.data?.length) return null;
  return (
    <Card flush title="Latest outputs">
      <QueryView query={outputs}>
        {(items) => <OutputList outputs={items} onHistory={setHistoryOf} />}
      </QueryView>
      <LoadMore list={outputs} />
      {historyOf !== undefined && (
        <OutputHistory name={historyOf} onClose={() => setHistoryOf(undefined)} />
      )}
    </Card>
  );
}

function OutputHistory({ name, onClose }: { name: string; onClose(): void }): ReactNode {
  const versions = useApiList("GET /portal/scripts/{id}/outputs/{name}/versions", {
    id: useScript().id,
    name,
    limit: 20,
  });
  return (
    <Dialog title={`Versions of ${name}`} onClose={onClose}>
      <div className="-m-5">
        <QueryView query={versions}>{(items) => <OutputList outputs={items} />}</QueryView>
        <LoadMore list={versions} />
      </div>
    </Dialog>
  );
}
