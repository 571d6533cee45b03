"use client";
import { LockKeyhole, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Names } from "@/components/admin/names";
import { RowActions } from "@/components/admin/row-actions";
import { useEdit } from "@/components/api/edits";
import { useApiList } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Page } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { type Column, LoadMore, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { type Secret, SecretDialog, secretValues } from "./secret-dialog";

const USE_LABELS = { connection: "Connection", bot_check: "Bot check", webhook: "Endpoint" };

function Uses({ uses }: { uses: Secret["used_by"] }): ReactNode {
  if (uses.length === 0) return <span className="text-muted">Nothing</span>;
  return (
    <ul className="wrap-anywhere">
      {uses.map(({ kind, name }) => (
        <li key={`${kind} ${name}`}>
          <span className="text-muted">{USE_LABELS[kind]}</span> {name}
        </li>
      ))}
    </ul>
  );
}

const COLUMNS: Column<Secret>[] = [
  {
    header: "Name",
    cell: ({ name, previous_valid_until }) => (
      <>
        <span className="font-mono font-medium wrap-anywhere">{name}</span>
        {previous_valid_until && (
          <div className="text-xs text-muted">
            Previous value works until <Time exact value={previous_valid_until} />
          </div>
        )}
      </>
    ),
  },
  { header: "Used by", cell: (secret) => <Uses uses={secret.used_by} /> },
  {
    header: "Allowed for",
    hideBelow: "sm",
    cell: (secret) => <Names names={secret.allow_connections} none="Nothing" />,
  },
  {
    header: "Personas",
    hideBelow: "lg",
    cell: (secret) => <Names names={secret.allow_personas} none="Any" />,
  },
  {
    header: "Changed",
    hideBelow: "lg",
    cell: (secret) => (
      <>
        <Time value={secret.updated_at} />
        <div className="text-xs wrap-anywhere text-muted">{secret.updated_by}</div>
      </>
    ),
  },
];

export function SecretsPage(): ReactNode {
  const secrets = useApiList("GET /admin/secrets", {});
  const remove = useEdit("DELETE /admin/secrets/{name}", {
    read: "GET /admin/secrets/{name}",
    toValues: secretValues,
    success: "The secret is deleted",
  });
  const [editing, setEditing] = useState<{ secret?: Secret }>();

  const actions: Column<Secret> = {
    header: "Actions",
    hideHeader: true,
    cell: (secret) => (
      <RowActions
        name={secret.name}
        onEdit={() => setEditing({ secret })}
        deletion={{
          consequence: "Its value cannot be recovered.",
          run: () => remove.mutateAsync({ shown: secret, input: { name: secret.name } }),
        }}
      />
    ),
  };

  return (
    <Page
      title="Secrets"
      description="Credentials for connections, webhooks and the bot check. Stored encrypted, and never shown again."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
          New secret
        </Button>
      }
    >
      <Card flush>
        <QueryView
          query={secrets}
          empty={
            <EmptyState icon={LockKeyhole} title="No secrets yet">
              Store a database password, an API token or a webhook&apos;s signing key here, then
              choose it where it is needed.
            </EmptyState>
          }
        >
          {(rows) => (
            <Table
              label="Secrets"
              columns={[...COLUMNS, actions]}
              rows={rows}
              rowKey={({ name }) => name}
              onRowClick={(secret) => setEditing({ secret })}
            />
          )}
        </QueryView>
        <LoadMore list={secrets} />
      </Card>
      {editing && <SecretDialog secret={editing.secret} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}
