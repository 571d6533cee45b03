"use client";
import { History, RefreshCw } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useApiList, useApiQuery } from "@/components/api/hooks";
import { TimeFilter } from "@/components/admin/audit/audit-filters";
import { type Binding, useBinding } from "@/components/endpoint/use-binding";
import { useScript } from "@/components/scripts/script-context";
import { HttpStatus } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Field } from "@/components/ui/field";
import { formatDuration, plural } from "@/components/ui/format";
import { SearchInput, Select } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import { PageBody } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, LoadMore, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { useUrlState } from "@/components/ui/use-url-state";
import type { RequestSummary } from "@/lib/triggers/endpoints/history/schemas";
import { KeepHistoryButton, WHAT_HISTORY_IS } from "./history-card";
import { describeCaller, requestLine } from "./request-labels";
import { RequestSheet } from "./request-sheet";

const LIST = "GET /portal/scripts/{id}/requests";
const NO_FILTER = { q: "", caller: "", route: "", status: "", from: "", to: "" };
const STATUS_CLASSES = ["2xx", "3xx", "4xx", "5xx"];

export function RequestsPage(): ReactNode {
  return (
    <QueryView query={useBinding()}>
      {(binding) =>
        binding?.history_days ? <Requests binding={binding} /> : <NoHistory binding={binding} />
      }
    </QueryView>
  );
}

function NoHistory({ binding }: { binding: Binding | null }): ReactNode {
  const { id } = useScript();
  const publish = (
    <Button asChild>
      <Link href={`/automations/${id}/endpoint`}>Publish it first</Link>
    </Button>
  );
  return (
    <EmptyState
      icon={History}
      title={binding ? "History is off" : "This script has no endpoint, and so no history"}
      className="mt-10"
      action={binding ? <KeepHistoryButton binding={binding} /> : publish}
    >
      {WHAT_HISTORY_IS}
    </EmptyState>
  );
}

function choices(any: string, values: string[]): { value: string; label: string }[] {
  return [...new Set(["", ...values])].map((value) => ({ value, label: value || any }));
}

function columnsFor(open: (row: RequestSummary) => void): Column<RequestSummary>[] {
  return [
    {
      header: "Time",
      hideBelow: "sm",
      className: "w-px text-muted",
      cell: (row) => <Time exact value={row.occurred_at} />,
    },
    {
      header: "Request",
      cell: (row) => (
        <>
          <button
            type="button"
            className="line-clamp-2 text-left font-mono text-xs font-medium wrap-anywhere hover:underline"
            onClick={() => open(row)}
          >
            {requestLine(row)}
          </button>
          <div className="text-xs wrap-anywhere text-muted md:hidden">{describeCaller(row)}</div>
        </>
      ),
    },
    { header: "Caller", hideBelow: "md", className: "wrap-anywhere", cell: describeCaller },
    {
      header: "Took",
      hideBelow: "lg",
      align: "right",
      className: "whitespace-nowrap text-muted",
      cell: (row) => formatDuration(row.duration_ms),
    },
    { header: "Status", className: "w-px", cell: (row) => <HttpStatus status={row.status} /> },
  ];
}

function Requests({ binding }: { binding: Binding }): ReactNode {
  const { id } = useScript();
  const [{ request, ...filter }, setUrl] = useUrlState({ ...NO_FILTER, request: "" });
  const given = Object.fromEntries(Object.entries(filter).filter(([, value]) => value.trim()));
  const requests = useApiList(LIST, { id, ...given });
  const sampling = useApiQuery(LIST, { id, limit: 1, from: given.from, to: given.to });
  const open = (row: RequestSummary): void => setUrl({ request: row.request_id }, "push");
  const routes = (binding.routes ?? []).map(({ method, path }) => `${method} ${path || "/"}`);
  const statuses = [...STATUS_CLASSES, ...(requests.data ?? []).map(({ status }) => `${status}`)];
  const empty =
    Object.keys(given).length > 0 ? (
      <EmptyState
        title={requests.hasMore ? "No match among the latest requests" : "No request matches"}
        action={<Button onClick={() => setUrl(NO_FILTER)}>Clear the filters</Button>}
      />
    ) : (
      <EmptyState icon={History} title="No requests yet">
        Each one is kept here for {plural(binding.history_days, "day")}.
      </EmptyState>
    );
  return (
    <PageBody>
      <div className="flex flex-wrap items-end gap-2">
        <SearchInput
          label="Search text"
          value={filter.q}
          onChange={(q) => setUrl({ q })}
          className="w-full sm:w-44"
        />
        <SearchInput
          label="Key name or e-mail"
          value={filter.caller}
          onChange={(caller) => setUrl({ caller })}
          className="w-full sm:w-48"
        />
        {routes.length > 0 && (
          <Field label="Route">
            <Select
              options={choices("Any", [...routes, filter.route])}
              value={filter.route}
              onChange={({ target }) => setUrl({ route: target.value })}
            />
          </Field>
        )}
        <Field label="Status">
          <Select
            options={choices("Any", [...statuses, filter.status].sort())}
            value={filter.status}
            onChange={({ target }) => setUrl({ status: target.value })}
          />
        </Field>
        <TimeFilter label="From" value={filter.from} onChange={(from) => setUrl({ from })} />
        <TimeFilter
          label="To"
          intoMinuteMs={59_999}
          value={filter.to}
          onChange={(to) => setUrl({ to })}
        />
        <Button
          icon={RefreshCw}
          className="ml-auto"
          onClick={() => Promise.all([requests.refetch(), sampling.refetch()])}
        >
          Refresh
        </Button>
      </div>
      {sampling.data?.sampled && (
        <Notice tone="warning" title="This history is a sample">
          Load left out {plural(sampling.data.skipped, "request")}. The audit log has a row for each
          one that ran a handler.
        </Notice>
      )}
      <Card flush>
        <QueryView query={requests} empty={empty}>
          {(rows) => (
            <Table
              label="Requests"
              columns={columnsFor(open)}
              rows={rows}
              rowKey={({ request_id }) => request_id}
              onRowClick={open}
            />
          )}
        </QueryView>
        <LoadMore list={requests} />
      </Card>
      {request && <RequestSheet requestId={request} onClose={() => setUrl({ request: "" })} />}
    </PageBody>
  );
}
