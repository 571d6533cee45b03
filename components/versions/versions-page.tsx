"use client";
import { History } from "lucide-react";
import type { ReactNode } from "react";
import { useEdit } from "@/components/api/edits";
import { useApiList, useApiQuery } from "@/components/api/hooks";
import { describeAuthority } from "@/components/scripts/authority";
import { listLibraries } from "@/components/scripts/labels";
import { useScript } from "@/components/scripts/script-context";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Confirm } from "@/components/ui/confirm";
import { Select } from "@/components/ui/input";
import { PageBody } from "@/components/ui/page";
import { QueryView } from "@/components/ui/states";
import { LoadMore } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { useUrlState } from "@/components/ui/use-url-state";
import type { VersionDetail, VersionSummary } from "@/lib/scripts/schemas";
import { DiffView } from "./diff-view";
import { SourceView } from "./source-view";
import { OtherChanges, RestoreWarnings } from "./version-changes";

export function VersionsPage(): ReactNode {
  const script = useScript();
  const [url, setUrl] = useUrlState({ version: "", against: "", line: "" });
  const open = Number(url.version) || script.version;
  const versions = useApiList("GET /portal/scripts/{id}/versions", { id: script.id, limit: 30 });
  const version = useApiQuery(
    "GET /portal/scripts/{id}/versions/{n}",
    { id: script.id, n: open },
    { keepPrevious: true },
  );
  return (
    <PageBody>
      <div className="grid items-start gap-4 lg:grid-cols-[19rem_minmax(0,1fr)]">
        <Card flush title="History">
          <QueryView query={versions}>
            {(items) => (
              <ul className="divide-y overflow-y-auto max-lg:max-h-64">
                {items.map((item) => (
                  <li key={item.version}>
                    <button
                      aria-current={item.version === open}
                      className="w-full px-4 py-2.5 text-left -outline-offset-2 hover:bg-subtle/60 aria-[current=true]:bg-accent-soft"
                      onClick={() =>
                        setUrl({ version: String(item.version), against: "", line: "" })
                      }
                    >
                      <VersionLabel version={item} isCurrent={item.version === script.version} />
                    </button>
                  </li>
                ))}
              </ul>
            )}
          </QueryView>
          <LoadMore list={versions} />
        </Card>
        <QueryView query={version}>
          {(detail) => (
            <VersionCard
              version={detail}
              others={(versions.data ?? [])
                .map((item) => item.version)
                .filter((n) => n !== detail.version)}
              against={Number(url.against || detail.version - 1)}
              line={Number(url.line)}
              onCompare={(against) => setUrl({ against })}
              onRestored={() => setUrl({ version: "", against: "", line: "" })}
            />
          )}
        </QueryView>
      </div>
    </PageBody>
  );
}

function VersionLabel({
  version,
  isCurrent,
}: {
  version: VersionSummary;
  isCurrent: boolean;
}): ReactNode {
  return (
    <>
      <span className="flex items-center gap-2">
        <span className="font-medium">Version {version.version}</span>
        {isCurrent && <Badge tone="success">Current</Badge>}
        <span className="ml-auto text-xs text-muted">
          <Time value={version.created_at} />
        </span>
      </span>
      {version.message && <span className="line-clamp-2 wrap-anywhere">{version.message}</span>}
      <span className="block truncate text-xs text-muted">
        {version.restored_from !== null && `Restored from ${version.restored_from} by `}
        {version.author_email}
      </span>
    </>
  );
}

interface VersionCardProps {
  version: VersionDetail;
  others: number[];
  /** The version to compare with, or 0 for none. */
  against: number;
  /** The line of the whole source to mark, or 0 for none. */
  line: number;
  onCompare(against: string): void;
  onRestored(): void;
}

function VersionCard({
  version,
  others,
  against,
  line,
  onCompare,
  onRestored,
}: VersionCardProps): ReactNode {
  const script = useScript();
  const n = version.version;
  const restore = useEdit("POST /portal/scripts/{id}/versions/{n}/restore", {
    read: "GET /portal/scripts/{id}",
    toValues: ({ version }) => ({ version }),
    success: `Version ${n} is restored`,
    onSuccess: onRestored,
  });
  const libraries = listLibraries(version.libraries);
  const comparisons = [
    { value: "0", label: "Whole source" },
    ...others.map((other) => ({ value: String(other), label: `Compare with version ${other}` })),
  ];
  const actions = (
    <>
      <Select
        aria-label="Show"
        options={comparisons}
        value={against}
        onChange={(event) => onCompare(event.target.value)}
      />
      {n !== script.version && (
        <Confirm
          title={`Restore version ${n}?`}
          description={`Its source is saved as version ${script.version + 1} and is live at once. It will run with your roles: ${script.saves_as.roles.join(", ")}.`}
          choices={<RestoreWarnings version={version} />}
          confirmLabel="Restore"
          variant="primary"
          onConfirm={() => restore.mutateAsync({ shown: script, input: { id: script.id, n } })}
        >
          <Button icon={History}>Restore</Button>
        </Confirm>
      )}
    </>
  );
  const author = describeAuthority({ email: version.author_email, roles: version.author_roles });
  return (
    <Card
      title={`Version ${n}`}
      description={`Saved by ${author}${libraries && `. Loads ${libraries}`}`}
      actions={actions}
    >
      {version.message && (
        <p className="mb-3 whitespace-pre-wrap wrap-anywhere">{version.message}</p>
      )}
      {against > 0 ? (
        <Comparison version={version} against={against} />
      ) : (
        <SourceView source={version.source} marked={line} />
      )}
    </Card>
  );
}

function Comparison({ version, against }: { version: VersionDetail; against: number }): ReactNode {
  const other = useApiQuery("GET /portal/scripts/{id}/versions/{n}", {
    id: useScript().id,
    n: against,
  });
  const side = ({ version, source }: VersionDetail) => ({ title: `Version ${version}`, source });
  return (
    <QueryView query={other}>
      {(loaded) => {
        const [older, newer] = against < version.version ? [loaded, version] : [version, loaded];
        return (
          <>
            <OtherChanges before={older} after={newer} />
            <DiffView before={side(older)} after={side(newer)} />
          </>
        );
      }}
    </QueryView>
  );
}
