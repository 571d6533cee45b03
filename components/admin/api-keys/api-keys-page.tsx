"use client";
import { KeyRound, Pencil, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { AuditLink } from "@/components/admin/audit/audit-link";
import { Names } from "@/components/admin/names";
import type { Item } from "@/components/api/client";
import { useApiList, useApiMutation, useApiQuery } from "@/components/api/hooks";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Confirm } from "@/components/ui/confirm";
import { SearchInput } from "@/components/ui/input";
import { Page } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, LoadMore, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { useUrlState } from "@/components/ui/use-url-state";
import { reachWarnings } from "@/lib/platform/unmatched";
import { EditKeyDialog } from "./edit-key-dialog";
import { NewKeyDialog } from "./new-key-dialog";

type Key = Item<"GET /admin/api-keys">;

function KeyName({ apiKey }: { apiKey: Key }): ReactNode {
  const expired = apiKey.expires_at !== null && new Date(apiKey.expires_at) <= new Date();
  const known = useApiQuery("GET /admin/known-names", {}).data;
  const { endpoints, tools, mutation_allowlist: mutationAllowlist } = apiKey;
  const warnings = known ? reachWarnings({ endpoints, tools, mutationAllowlist }, known) : [];
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-2 font-medium wrap-anywhere">
        {apiKey.name}
        {apiKey.narrow && <Badge tone="accent">Narrow</Badge>}
        {expired && <Badge tone="danger">Expired</Badge>}
        {apiKey.user_disabled && <Badge tone="warning">User disabled</Badge>}
      </div>
      {apiKey.prefix && <div className="font-mono text-xs text-muted">{apiKey.prefix}…</div>}
      <div className="text-xs wrap-anywhere text-muted sm:hidden">{apiKey.user_email}</div>
      {warnings.length > 0 && (
        <p className="text-xs wrap-anywhere text-warning">{warnings.join(" ")}</p>
      )}
    </>
  );
}

function Reach({ apiKey }: { apiKey: Key }): ReactNode {
  if (!apiKey.narrow) return "All that its user can do";
  const { endpoints, tools, mutation_allowlist } = apiKey;
  const lists = { Endpoints: endpoints, Tools: tools, Mutations: mutation_allowlist };
  return (
    <div className="flex flex-col gap-1">
      {!endpoints && !tools && "Its user's tools"}
      {Object.entries(lists).map(
        ([label, names]) =>
          names && (
            <div key={label} className="flex items-baseline gap-2">
              <span className="text-xs text-muted">{label}</span>
              <Names names={names} none="none" />
            </div>
          ),
      )}
    </div>
  );
}

function Edit({ apiKey }: { apiKey: Key }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <IconButton label={`Edit ${apiKey.name}`} icon={Pencil} onClick={() => setOpen(true)} />
      {open && <EditKeyDialog apiKey={apiKey} onClose={() => setOpen(false)} />}
    </>
  );
}

function Revoke({ apiKey }: { apiKey: Key }): ReactNode {
  const revoke = useApiMutation("DELETE /admin/api-keys/{id}", { success: "The key is revoked" });
  return (
    <Confirm
      title={`Revoke ${apiKey.name}?`}
      description="Whatever uses this key stops working at once. This cannot be undone."
      confirmLabel="Revoke key"
      onConfirm={() => revoke.mutateAsync({ id: apiKey.id })}
    >
      <Button size="sm" aria-label={`Revoke ${apiKey.name}`}>
        Revoke
      </Button>
    </Confirm>
  );
}

function timeOrNever(value: string | null): ReactNode {
  return value ? <Time value={value} /> : <span className="text-muted">Never</span>;
}

const COLUMNS: Column<Key>[] = [
  { header: "Name", cell: (key) => <KeyName apiKey={key} /> },
  { header: "User", hideBelow: "sm", className: "wrap-anywhere", cell: (key) => key.user_email },
  { header: "Reach", hideBelow: "md", cell: (key) => <Reach apiKey={key} /> },
  { header: "Last used", hideBelow: "lg", cell: (key) => timeOrNever(key.last_used_at) },
  { header: "Expires", hideBelow: "lg", cell: (key) => timeOrNever(key.expires_at) },
  {
    header: "Actions",
    hideHeader: true,
    cell: (key) => (
      <div className="flex items-center justify-end gap-1">
        <AuditLink name={key.name} filter={{ key_id: key.id }} />
        <Edit apiKey={key} />
        <Revoke apiKey={key} />
      </div>
    ),
  },
];

export function ApiKeysPage(): ReactNode {
  const [{ search }, setUrl] = useUrlState({ search: "" });
  const keys = useApiList("GET /admin/api-keys", { search });
  const [creating, setCreating] = useState(false);
  return (
    <Page
      title="API keys"
      description="A key acts as its user. Give a partner or an agent a narrow one, which reaches only the endpoints or tools that it lists."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
          New key
        </Button>
      }
    >
      <SearchInput
        label="Search by name or user"
        className="sm:max-w-xs"
        value={search}
        onChange={(search) => setUrl({ search })}
      />
      <Card flush>
        <QueryView
          query={keys}
          empty={
            <EmptyState icon={KeyRound} title={search ? "No key matches" : "No API keys yet"}>
              {!search && "Create one to call an endpoint, a tool or the REST API from a program."}
            </EmptyState>
          }
        >
          {(rows) => (
            <Table label="API keys" columns={COLUMNS} rows={rows} rowKey={({ id }) => id} />
          )}
        </QueryView>
        <LoadMore list={keys} />
      </Card>
      {creating && <NewKeyDialog onClose={() => setCreating(false)} />}
    </Page>
  );
}
