"use client";
import { Plus, SearchX, SquareFunction } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useApiList } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { humanize } from "@/components/ui/format";
import { SearchInput, Select } from "@/components/ui/input";
import { Page } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, LoadMore, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { useUrlState } from "@/components/ui/use-url-state";
import type { ScriptKind, ScriptStatus, ScriptSummary } from "@/lib/scripts/schemas";
import { InstallExampleButton } from "./install-example-button";
import { qualifiedName, ScriptBadges, STATUS_OPTIONS, UseBadges } from "./labels";

const NO_FILTER = { q: "", kind: "", status: "" };

const KINDS = [
  { value: "", label: "Any kind" },
  { value: "script", label: "Scripts" },
  { value: "library", label: "Libraries" },
];

const COLUMNS: Column<ScriptSummary>[] = [
  {
    header: "Name",
    className: "w-full max-w-0 sm:w-1/2",
    cell: (script) => (
      <>
        <div className="flex items-center gap-2">
          <Link
            href={`/automations/${script.id}`}
            prefetch={false}
            className="truncate font-medium"
          >
            {qualifiedName(script)}
          </Link>
          <ScriptBadges script={script} />
        </div>
        <p className="truncate text-xs text-muted">{script.description}</p>
        <div className="mt-1 flex flex-wrap gap-1 empty:hidden sm:hidden">
          <UseBadges script={script} />
        </div>
      </>
    ),
  },
  {
    header: "Published as",
    hideBelow: "sm",
    cell: (script) => (
      <div className="flex flex-wrap gap-1">
        <UseBadges script={script} />
      </div>
    ),
  },
  {
    header: "Language",
    hideBelow: "xl",
    className: "text-muted",
    cell: ({ language }) => humanize(language),
  },
  {
    header: "Owner",
    hideBelow: "lg",
    className: "max-w-48 truncate text-muted",
    cell: (script) => script.owner_email,
  },
  {
    header: "Changed",
    align: "right",
    className: "w-px text-muted",
    cell: (script) => <Time value={script.updated_at} />,
  },
];

export function NewScriptButton(): ReactNode {
  return (
    <Button asChild variant="primary" icon={Plus}>
      <Link href="/automations/new">New script</Link>
    </Button>
  );
}

export function ScriptList(): ReactNode {
  const router = useRouter();
  const [filter, setFilter] = useUrlState(NO_FILTER);
  const scripts = useApiList("GET /portal/scripts", {
    limit: 50,
    q: filter.q.trim() || undefined,
    kind: (filter.kind as ScriptKind) || undefined,
    status: (filter.status as ScriptStatus) || undefined,
  });
  const empty = Object.values(filter).some(Boolean) ? (
    <EmptyState
      icon={SearchX}
      title="No script matches"
      action={<Button onClick={() => setFilter(NO_FILTER)}>Clear the filters</Button>}
    />
  ) : (
    <EmptyState icon={SquareFunction} title="No scripts yet" action={<InstallExampleButton />}>
      The example is an orders table and an endpoint that looks an order up. It works at once.
    </EmptyState>
  );
  return (
    <Page
      title="Automations"
      description="Scripts, and the endpoints, tools and schedules that publish them."
      actions={<NewScriptButton />}
    >
      <div className="flex flex-wrap gap-2">
        <SearchInput
          label="Search scripts"
          value={filter.q}
          onChange={(q) => setFilter({ q })}
          className="w-full sm:w-72"
        />
        <Select
          aria-label="Kind"
          options={KINDS}
          value={filter.kind}
          onChange={(event) => setFilter({ kind: event.target.value })}
        />
        <Select
          aria-label="Status"
          options={[{ value: "", label: "Any status" }, ...STATUS_OPTIONS]}
          value={filter.status}
          onChange={(event) => setFilter({ status: event.target.value })}
        />
      </div>
      <Card flush>
        <QueryView query={scripts} empty={empty}>
          {(rows) => (
            <Table
              label="Scripts"
              columns={COLUMNS}
              rows={rows}
              rowKey={({ id }) => id}
              onRowClick={({ id }) => router.push(`/automations/${id}`)}
            />
          )}
        </QueryView>
        <LoadMore list={scripts} />
      </Card>
    </Page>
  );
}
