"use client";
import { Download, RefreshCw, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { urlOf } from "@/components/api/client";
import { useApiList } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { formatDuration } from "@/components/ui/format";
import { Page } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, LoadMore, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { useUrlState } from "@/components/ui/use-url-state";
import { AuditFilters, givenFilters, NO_FILTERS } from "./audit-filters";
import { actionOf, detailOf, keyNameOf } from "./describe-entry";
import { EntrySheet } from "./entry-sheet";
import { type Entry, Outcome } from "./outcome";

function Caller({ entry }: { entry: Entry }): ReactNode {
  return (
    <>
      {entry.caller}
      {entry.key_id && (
        <div className="text-xs text-muted" title={entry.key_id}>
          Key: {keyNameOf(entry)}
        </div>
      )}
    </>
  );
}

export function AuditPage(): ReactNode {
  const [{ entry, ...filters }, setUrl] = useUrlState({ ...NO_FILTERS, entry: "" });
  const given = givenFilters(filters);
  const filtered = Object.keys(given).length > 0;
  const entries = useApiList("GET /admin/audit", given);
  const open = ({ id }: Entry): void => setUrl({ entry: id }, "push");

  const columns: Column<Entry>[] = [
    {
      header: "Time",
      hideBelow: "sm",
      className: "w-px text-muted",
      cell: (row) => <Time exact value={row.occurred_at} />,
    },
    {
      header: "Action",
      cell: (row) => (
        <>
          <button
            type="button"
            className="text-left font-mono text-xs font-medium wrap-anywhere hover:underline"
            onClick={() => open(row)}
          >
            {actionOf(row)}
          </button>
          <div className="line-clamp-2 text-xs wrap-anywhere text-muted">{detailOf(row)}</div>
          <div className="text-xs wrap-anywhere text-muted lg:hidden">
            {row.caller ?? row.principal}
          </div>
          <div className="text-xs text-muted sm:hidden">
            <Time exact value={row.occurred_at} />
          </div>
        </>
      ),
    },
    {
      header: "Caller",
      hideBelow: "lg",
      className: "wrap-anywhere xl:min-w-44",
      cell: (row) => <Caller entry={row} />,
    },
    {
      header: "Principal",
      hideBelow: "lg",
      className: "wrap-anywhere",
      cell: (row) => row.principal,
    },
    { header: "Source", hideBelow: "xl", className: "text-muted", cell: (row) => row.source },
    {
      header: "Took",
      hideBelow: "xl",
      align: "right",
      className: "whitespace-nowrap text-muted",
      cell: (row) => row.duration_ms !== null && formatDuration(row.duration_ms),
    },
    { header: "Outcome", className: "w-px", cell: (row) => <Outcome entry={row} /> },
  ];

  return (
    <Page
      title="Audit"
      description="Every request that ran a handler, every tool call, every sign-in and every change, newest first."
      actions={
        <>
          <Button icon={RefreshCw} onClick={() => entries.refetch()}>
            Refresh
          </Button>
          <Button asChild icon={Download}>
            <a download href={urlOf("GET /admin/audit", { ...given, format: "csv" })}>
              Export CSV
            </a>
          </Button>
        </>
      }
    >
      <AuditFilters filters={filters} seen={entries.data ?? []} onChange={setUrl} />
      <Card flush>
        <QueryView
          query={entries}
          empty={
            <EmptyState icon={ScrollText} title={filtered ? "Nothing matches" : "Nothing yet"}>
              {filtered && "A filter must match a whole value, such as script:orders."}
            </EmptyState>
          }
        >
          {(rows) => (
            <Table
              label="Audit log"
              columns={columns}
              rows={rows}
              rowKey={({ id }) => id}
              onRowClick={open}
            />
          )}
        </QueryView>
        <LoadMore list={entries} />
      </Card>
      {entry && (
        <EntrySheet
          id={entry}
          onOpen={open}
          onFilter={(filter) => setUrl({ ...NO_FILTERS, ...filter, entry: "" })}
          onClose={() => setUrl({ entry: "" })}
        />
      )}
    </Page>
  );
}
