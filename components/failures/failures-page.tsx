"use client";
import { CircleCheck } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { useApiQuery } from "@/components/api/hooks";
import { RANGE_HOURS, RangePicker, toRange } from "@/components/charts/range-picker";
import { RoutePicker } from "@/components/charts/route-picker";
import { type Series, SeriesChart } from "@/components/charts/series-chart";
import { useScript } from "@/components/scripts/script-context";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { formatCount, humanize, plural } from "@/components/ui/format";
import { SearchInput, Select } from "@/components/ui/input";
import { PageBody } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import { FAILURE_KINDS } from "./failure-badge";
import { GroupRow, Occurrences } from "./failure-group";
import { OpenFailure } from "./open-failure";

const NO_FILTER = { q: "", status: "", source: "", route: "" };
const FAILURES: Series[] = [
  { name: "Failures", color: "danger", value: (point) => point.failures },
];
const REFRESH = { refetchInterval: 5000, keepPrevious: true };

const STATUSES = [
  { value: "", label: "Any status" },
  ...Object.entries(FAILURE_KINDS).map(([value, label]) => ({ value, label })),
];

/** The list, or with a failure open, the editor beside that failure. */
export function FailuresPage(): ReactNode {
  const [{ failure }, setUrl] = useUrlState({ failure: "" });
  const open = (id: string): void => setUrl({ failure: id }, "push");
  if (!failure) return <FailureList onOpen={open} />;
  return <OpenFailure key={failure} failureId={failure} onClose={() => open("")} />;
}

function FailureList({ onOpen }: { onOpen(id: string): void }): ReactNode {
  const { id } = useScript();
  const [url, setUrl] = useUrlState({ ...NO_FILTER, range: "7d", cause: "" });
  const range = toRange(url.range);
  const from = useMemo(
    () => new Date(Date.now() - RANGE_HOURS[range] * 3_600_000).toISOString(),
    [range],
  );
  const source = url.source || undefined;
  const route = url.route || undefined;
  const filter = {
    from,
    source,
    route,
    q: url.q.trim() || undefined,
    status: Number(url.status) || undefined,
  };
  const statistics = useApiQuery(
    "GET /portal/scripts/{id}/statistics",
    { id, range, route, source: source ?? "all" },
    REFRESH,
  );
  const groups = useApiQuery("GET /portal/scripts/{id}/failure-groups", { id, ...filter }, REFRESH);
  const sources = [...new Set(["", ...(groups.data?.sources ?? []), url.source])].map((value) => ({
    value,
    label: humanize(value) || "All sources",
  }));
  const empty =
    url.q || url.status || url.source || url.route ? (
      <EmptyState
        title="No failure matches"
        action={<Button onClick={() => setUrl(NO_FILTER)}>Clear the filters</Button>}
      />
    ) : (
      <EmptyState icon={CircleCheck} title="Nothing has failed">
        A request, tool call or run that fails is kept here for seven days, ready to be replayed.
      </EmptyState>
    );
  return (
    <PageBody>
      <div className="flex flex-wrap gap-2">
        <SearchInput
          label="Search errors or a request id"
          value={url.q}
          onChange={(q) => setUrl({ q })}
          className="w-full sm:w-72"
        />
        <Select
          aria-label="Status"
          options={STATUSES}
          value={url.status}
          onChange={(event) => setUrl({ status: event.target.value })}
        />
        <RoutePicker
          routes={groups.data?.routes ?? []}
          value={url.route}
          onChange={(route) => setUrl({ route })}
        />
        <Select
          aria-label="Source"
          options={sources}
          className="mr-auto"
          value={url.source}
          onChange={(event) => setUrl({ source: event.target.value })}
        />
        <RangePicker
          ranges={["1h", "24h", "7d"]}
          value={range}
          onChange={(range) => setUrl({ range })}
        />
      </div>
      <Card>
        <QueryView query={statistics}>
          {(loaded) => (
            <SeriesChart
              label={plural(loaded.totals.failures, "failure")}
              kind="bars"
              height={120}
              statistics={loaded}
              series={FAILURES}
              format={formatCount}
            />
          )}
        </QueryView>
      </Card>
      <Card flush title="By cause">
        <QueryView query={{ ...groups, data: groups.data?.items }} empty={empty}>
          {(items) => (
            <ul className="divide-y">
              {items.map((group) => {
                const expanded = group.cause === url.cause;
                return (
                  <li key={group.cause}>
                    <GroupRow
                      group={group}
                      expanded={expanded}
                      onToggle={() => setUrl({ cause: expanded ? "" : group.cause })}
                      onOpen={onOpen}
                    />
                    {expanded && (
                      <Occurrences filter={{ ...filter, cause: group.cause }} onOpen={onOpen} />
                    )}
                  </li>
                );
              })}
            </ul>
          )}
        </QueryView>
      </Card>
    </PageBody>
  );
}
