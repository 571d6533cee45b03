"use client";
import { AppWindow } from "lucide-react";
import type { ReactNode } from "react";
import type { Item } from "@/components/api/client";
import { useApiList, useApiMutation } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Confirm } from "@/components/ui/confirm";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, LoadMore, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { DECLARED_TOOLS } from "@/lib/access/identity/patterns";

type Grant = Item<"GET /admin/oauth/grants">;

function describeReach({ tools, read_only }: Grant): string {
  const names = tools.map((name) => (name === DECLARED_TOOLS ? "Declared tools" : name));
  return `${read_only ? "Reads only: " : ""}${names.join(", ")}`;
}

/** `portal` lists one's own grants, and `admin` everyone's. */
export function GrantsTable({ scope }: { scope: "portal" | "admin" }): ReactNode {
  const grants = useApiList(`GET /${scope}/oauth/grants`, {});
  const revoke = useApiMutation(`DELETE /${scope}/oauth/grants/{id}`, {
    success: "The app is disconnected",
  });
  const columns: Column<Grant>[] = [
    {
      header: "App",
      cell: (grant) => (
        <div className="py-1.5 wrap-anywhere">
          <p className="font-medium">{grant.client_name}</p>
          <p className="text-xs text-muted">
            {scope === "admin" && `${grant.user_email} · `}
            {new URL(grant.redirect_uri).host}
          </p>
          <p className="line-clamp-3 text-xs text-muted sm:hidden">{describeReach(grant)}</p>
        </div>
      ),
    },
    {
      header: "May call",
      hideBelow: "sm",
      cell: (grant) => <p className="line-clamp-3 wrap-anywhere">{describeReach(grant)}</p>,
    },
    {
      header: "Connected",
      hideBelow: "lg",
      className: "text-muted",
      cell: (grant) => <Time value={grant.created_at} />,
    },
    {
      header: "Renewed",
      hideBelow: "md",
      className: "text-muted",
      cell: (grant) => <Time value={grant.renewed_at} />,
    },
    {
      header: "Actions",
      hideHeader: true,
      align: "right",
      cell: ({ id, client_name }) => (
        <Confirm
          title={`Revoke ${client_name}?`}
          description="Its calls are refused at once. It can ask for consent again."
          confirmLabel="Revoke"
          onConfirm={() => revoke.mutateAsync({ id })}
        >
          <Button size="sm" aria-label={`Revoke ${client_name}`}>
            Revoke
          </Button>
        </Confirm>
      ),
    },
  ];
  const empty = (
    <EmptyState icon={AppWindow} title="No app is connected">
      An MCP client appears here once it has signed in with OAuth.
    </EmptyState>
  );
  return (
    <QueryView query={grants} empty={empty}>
      {(rows) => (
        <>
          <Table label="Connected apps" columns={columns} rows={rows} rowKey={({ id }) => id} />
          <LoadMore list={grants} />
        </>
      )}
    </QueryView>
  );
}
