"use client";
import { ListFilter } from "lucide-react";
import type { ReactNode } from "react";
import { useApiList, useApiQuery } from "@/components/api/hooks";
import { IconButton } from "@/components/ui/button";
import { Facts, Section } from "@/components/ui/card";
import { JsonBlock } from "@/components/ui/code";
import { Sheet } from "@/components/ui/dialog";
import { formatDuration } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { QueryView } from "@/components/ui/states";
import { LoadMore } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { Filters } from "./audit-filters";
import { actionOf, detailOf } from "./describe-entry";
import { type Entry, Outcome } from "./outcome";

interface Navigation {
  onOpen(entry: Entry): void;
  onFilter(filter: Partial<Filters>): void;
}

/** Every row of the entry's request, in the order that they were recorded. */
function RequestRows({ entry, onOpen }: { entry: Entry } & Pick<Navigation, "onOpen">): ReactNode {
  const rows = useApiList("GET /admin/audit", { session_id: entry.session_id });
  return (
    <Section title="This request">
      <QueryView query={rows}>
        {(newestFirst) => (
          <ol className="divide-y overflow-clip rounded-md border">
            {newestFirst.toReversed().map((row) => (
              <li key={row.id}>
                <button
                  type="button"
                  aria-current={row.id === entry.id}
                  className="flex w-full items-center gap-3 px-3 py-2 text-left -outline-offset-2 hover:bg-subtle/60 aria-[current=true]:bg-subtle"
                  onClick={() => onOpen(row)}
                >
                  <span className="flex-1 font-mono text-xs wrap-anywhere">{actionOf(row)}</span>
                  <span className="text-xs whitespace-nowrap text-muted tabular-nums">
                    {row.duration_ms !== null && formatDuration(row.duration_ms)}
                  </span>
                  <Outcome entry={row} />
                </button>
              </li>
            ))}
          </ol>
        )}
      </QueryView>
      <LoadMore list={rows} />
    </Section>
  );
}

function EntryDetails({ entry, onOpen, onFilter }: { entry: Entry } & Navigation): ReactNode {
  const shown = { ...entry, tool_name: actionOf(entry) };
  const filterable = (
    name: Exclude<keyof Filters & keyof Entry, "success">,
    label: string,
  ): ReactNode =>
    shown[name] !== null && (
      <span className="flex items-start gap-1">
        <span className="font-mono text-xs/5">{shown[name]}</span>
        <IconButton
          label={`Show only this ${label}`}
          icon={ListFilter}
          className="-my-1 [&_svg]:size-3.5"
          onClick={() => onFilter({ [name]: shown[name] })}
        />
      </span>
    );
  return (
    <>
      <Facts
        facts={{
          Action: filterable("tool_name", "action"),
          Details: detailOf(entry) || false,
          Caller: filterable("caller", "caller"),
          "Key ID": filterable("key_id", "key"),
          Principal: filterable("principal", "principal"),
          Kind: filterable("event_kind", "kind"),
          Source: filterable("source", "source"),
          "Request ID": filterable("session_id", "request"),
          Time: <Time exact value={entry.occurred_at} />,
          Took: entry.duration_ms !== null && formatDuration(entry.duration_ms),
          Outcome: <Outcome entry={entry} />,
        }}
      />
      {entry.error && <Notice tone="danger">{entry.error}</Notice>}
      {entry.success === null && (
        <Notice tone="warning">
          This write is still under way, or its server stopped before it could record the outcome.
        </Notice>
      )}
      {Object.keys(entry.parameters).length > 0 && (
        <Section title="Parameters">
          <JsonBlock label="parameters" value={entry.parameters} />
        </Section>
      )}
      <RequestRows entry={entry} onOpen={onOpen} />
    </>
  );
}

export function EntrySheet(props: { id: string; onClose(): void } & Navigation): ReactNode {
  const { id, onClose, ...navigation } = props;
  const query = useApiQuery("GET /admin/audit/events/{id}", { id }, { keepPrevious: true });
  return (
    <Sheet title="Audit entry" onClose={onClose}>
      <QueryView query={query}>
        {(entry) => <EntryDetails entry={entry} {...navigation} />}
      </QueryView>
    </Sheet>
  );
}
