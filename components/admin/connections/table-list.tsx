"use client";
import { ChevronRight, Rows3, Table2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Item } from "@/components/api/client";
import { useApiList } from "@/components/api/hooks";
import { IconButton } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { SearchInput } from "@/components/ui/input";
import { EmptyState, QueryView } from "@/components/ui/states";

export type SqlTable = Item<"GET /admin/connections/{name}/tables">;

const SEARCH_FROM = 12;

function TableEntry({ table, onBrowse }: { table: SqlTable; onBrowse(): void }): ReactNode {
  return (
    <li className="relative">
      <details className="group">
        <summary className="flex h-8 cursor-pointer list-none items-center gap-1.5 rounded-md pr-9 pl-1.5 hover:bg-subtle/60">
          <ChevronRight className="size-3.5 shrink-0 text-muted group-open:rotate-90" />
          <span className="truncate font-mono text-xs" title={`${table.schema}.${table.name}`}>
            <span className="text-muted">{table.schema}.</span>
            {table.name}
          </span>
        </summary>
        <dl className="mb-2 pr-2 pl-6.5 font-mono text-xs/5">
          {table.columns.map(({ name, type, nullable }) => (
            <div key={name} className="flex flex-wrap justify-between gap-x-3 wrap-anywhere">
              <dt>{name}</dt>
              <dd className="text-muted" title={nullable ? "May be null" : "Never null"}>
                {type}
                {nullable && "?"}
              </dd>
            </div>
          ))}
        </dl>
      </details>
      <IconButton
        label={`Show rows of ${table.name}`}
        icon={Rows3}
        className="absolute top-0.5 right-0.5"
        onClick={onBrowse}
      />
    </li>
  );
}

export function TableList(props: { name: string; onBrowse(table: SqlTable): void }): ReactNode {
  const tables = useApiList("GET /admin/connections/{name}/tables", { name: props.name });
  const [search, setSearch] = useState("");
  return (
    <Card flush title="Tables">
      <QueryView
        query={tables}
        empty={
          <EmptyState icon={Table2} title="No tables yet">
            Allow writes, then run CREATE TABLE.
          </EmptyState>
        }
      >
        {(rows) => (
          <div className="flex flex-col gap-2 p-2">
            {rows.length >= SEARCH_FROM && (
              <SearchInput label="Find a table" value={search} onChange={setSearch} />
            )}
            <ul className="max-h-[65dvh] overflow-y-auto">
              {rows
                .filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()))
                .map((table) => (
                  <TableEntry
                    key={`${table.schema}.${table.name}`}
                    table={table}
                    onBrowse={() => props.onBrowse(table)}
                  />
                ))}
            </ul>
          </div>
        )}
      </QueryView>
    </Card>
  );
}
