"use client";
import { Database, Globe, KeyRound, Mail, PlugZap, Plus, SquareTerminal } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { RowActions } from "@/components/admin/row-actions";
import { useEdit } from "@/components/api/edits";
import { useApiList, useApiMutation } from "@/components/api/hooks";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Confirm } from "@/components/ui/confirm";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { LoadMore } from "@/components/ui/table";
import { ConnectionDialog } from "./connection-dialog";
import {
  type Configured,
  type Connection,
  isSql,
  KIND_LABELS,
  toValues,
} from "./connection-values";
import { TestResult } from "./test-result";

const READ = "GET /admin/connections/{name}";
const ICONS = {
  local: Database,
  postgres: Database,
  mysql: Database,
  http: Globe,
  smtp: Mail,
  signer: KeyRound,
};

function addressOf(connection: Configured): string {
  if (connection.kind === "http") return connection.base_url;
  if (connection.kind === "signer") return connection.algorithm;
  const server = `${connection.host}:${connection.port}`;
  return connection.kind === "smtp"
    ? server
    : `${connection.username}@${server}/${connection.database}`;
}

function Summary({ connection }: { connection: Connection }): ReactNode {
  const Icon = ICONS[connection.kind];
  return (
    <div className="flex min-w-0 flex-1 basis-64 items-start gap-3 wrap-anywhere">
      <Icon className="box-content size-4 shrink-0 rounded-md bg-subtle p-2 text-muted" />
      <div>
        <div className="flex flex-wrap items-center gap-x-2">
          <h2 className="font-mono font-semibold">{connection.name}</h2>
          <Badge>{KIND_LABELS[connection.kind]}</Badge>
          {isSql(connection) && connection.default && <Badge tone="accent">Default</Badge>}
        </div>
        {connection.kind !== "local" && (
          <p className="font-mono text-xs/5 text-muted">{addressOf(connection)}</p>
        )}
        <p className="text-xs/5 text-muted">{connection.description}</p>
      </div>
    </div>
  );
}

function MakeDefault({ connection }: { connection: Connection }): ReactNode {
  const { name } = connection;
  const choose = useEdit("POST /admin/connections/{name}/default", { read: READ, toValues });
  return (
    <Confirm
      title={`Make ${name} the default?`}
      description="Every script that names no connection will use it from the next call on, published ones too."
      confirmLabel="Make default"
      variant="primary"
      onConfirm={() => choose.mutateAsync({ shown: connection, input: { name } })}
    >
      <Button size="sm" variant="ghost">
        Make default
      </Button>
    </Confirm>
  );
}

function ConnectionRow(props: {
  connection: Connection;
  onEdit(one: Configured): void;
}): ReactNode {
  const { connection, onEdit } = props;
  const { name } = connection;
  const test = useApiMutation("POST /admin/connections/{name}/test", {
    refresh: false,
    toastErrors: true,
  });
  const remove = useEdit("DELETE /admin/connections/{name}", {
    read: READ,
    toValues,
    success: "The connection is deleted",
  });
  const deletion = {
    consequence: "Its secret is kept. It cannot be deleted while a published script uses it.",
    run: () => remove.mutateAsync({ shown: connection, input: { name } }),
  };
  return (
    <li aria-label={name} className="flex flex-col gap-2 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
        <Summary connection={connection} />
        <div className="flex flex-wrap items-center gap-2">
          {isSql(connection) && !connection.default && <MakeDefault connection={connection} />}
          {isSql(connection) && (
            <Button asChild size="sm" icon={SquareTerminal}>
              <Link href={`/admin/connections/${name}`}>SQL console</Link>
            </Button>
          )}
          <Button
            size="sm"
            icon={PlugZap}
            loading={test.isPending}
            onClick={() => test.mutate({ name })}
          >
            Test
          </Button>
          <div className="w-15">
            {connection.kind !== "local" && (
              <RowActions
                name={name}
                deletion={deletion}
                onEdit={() => {
                  test.reset();
                  onEdit(connection);
                }}
              />
            )}
          </div>
        </div>
      </div>
      {connection.problems.map((problem) => (
        <Notice key={problem} tone="warning">
          {problem}
        </Notice>
      ))}
      {test.data && <TestResult outcome={test.data} />}
    </li>
  );
}

export function ConnectionsPage(): ReactNode {
  const connections = useApiList("GET /admin/connections", {});
  const [editing, setEditing] = useState<{ connection?: Configured }>();
  return (
    <Page
      title="Connections"
      description="The databases, APIs, mail servers and signing keys that scripts can reach. Personas decide who may use each."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
          New connection
        </Button>
      }
    >
      <Card flush>
        <QueryView
          query={connections}
          empty={
            <EmptyState icon={Database} title="No connections yet">
              Add a database for platform.query, an API for platform.http or a mail server for
              platform.email.
            </EmptyState>
          }
        >
          {(rows) => (
            <ul aria-label="Connections" className="divide-y">
              {rows.map((connection) => (
                <ConnectionRow
                  key={connection.name}
                  connection={connection}
                  onEdit={(connection) => setEditing({ connection })}
                />
              ))}
            </ul>
          )}
        </QueryView>
        <LoadMore list={connections} />
      </Card>
      {editing && <ConnectionDialog {...editing} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}
