"use client";
import { ArrowLeft, Play } from "lucide-react";
import Link from "next/link";
import { useParams } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useForm, useWatch } from "react-hook-form";
import { describeError, type Input } from "@/components/api/client";
import { parseExact } from "@/components/api/exact-json";
import { useApiMutation, useApiQuery } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ConfirmDialog } from "@/components/ui/confirm";
import { Form } from "@/components/ui/form";
import { SwitchField, TextareaField, TextField } from "@/components/ui/form-fields";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { ShortcutHint, useShortcut } from "@/components/ui/shortcut";
import { QueryView } from "@/components/ui/states";
import type { Connection } from "./connection-values";
import { SqlResult } from "./sql-result";
import { type SqlTable, TableList } from "./table-list";

const RUN = "POST /admin/connections/{name}/sql";

interface Values {
  sql: string;
  params: string;
  write: boolean;
}

function firstRowsOf({ schema, name }: SqlTable, kind: Connection["kind"]): string {
  const mark = kind === "mysql" ? "`" : '"';
  const quote = (word: string): string => mark + word.replaceAll(mark, mark + mark) + mark;
  return `SELECT * FROM ${quote(schema)}.${quote(name)} LIMIT 100`;
}

function checkParams(text: string): string | true {
  try {
    if (text.trim()) parseExact(text);
    return true;
  } catch {
    return 'Write a JSON object, such as {"id": 42}';
  }
}

function SqlConsole({ connection: { name, kind } }: { connection: Connection }): ReactNode {
  const form = useForm<Values>({ defaultValues: { sql: "", params: "", write: false } });
  const writing = useWatch({ control: form.control, name: "write" });
  // Only a write can change the table list.
  const run = useApiMutation(RUN, { refresh: writing });
  const [awaitingConsent, setAwaitingConsent] = useState<Input<typeof RUN>>();

  async function submit({ sql, params, write }: Values): Promise<void> {
    if (run.isPending) return;
    const input = { name, sql, write, params: params.trim() ? parseExact(params) : undefined };
    if (write) setAwaitingConsent(input);
    else run.mutate(input);
  }
  const submitForm = (): void => void form.handleSubmit(submit)();
  useShortcut("Enter", submitForm);

  function browse(table: SqlTable): void {
    const sql = firstRowsOf(table, kind);
    // A statement that someone is writing stays where it is.
    if (!form.getFieldState("sql").isDirty) form.reset({ sql, params: "", write: false });
    run.mutate({ name, sql });
  }

  return (
    <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-[minmax(0,1fr)_19rem]">
      <div className="flex min-w-0 flex-col gap-4">
        <Card>
          <Form form={form} onSubmit={submit}>
            <TextareaField required mono name="sql" label="Statement" rows={7} />
            <TextField
              optional
              mono
              name="params"
              label="Parameters"
              placeholder={'{"id": 42} for :id'}
              rules={{ validate: checkParams }}
            />
            <div className="flex items-center justify-between gap-4">
              <SwitchField name="write" label="Allow writes" />
              <Button type="submit" variant="primary" icon={Play} loading={run.isPending}>
                Run <ShortcutHint keyName="↵" />
              </Button>
            </div>
          </Form>
        </Card>
        {run.error && <Notice tone="danger">{describeError(run.error)}</Notice>}
        {run.data && <SqlResult result={run.data} />}
      </div>
      <TableList name={name} onBrowse={browse} />
      {awaitingConsent && (
        <ConfirmDialog
          title={`Run this on ${name}?`}
          description="Writes are allowed, and whatever the statement changes is committed at once."
          confirmLabel="Run statement"
          onConfirm={() => run.mutate(awaitingConsent)}
          onClose={() => setAwaitingConsent(undefined)}
        />
      )}
    </div>
  );
}

export function ConsolePage(): ReactNode {
  const { name } = useParams<{ name: string }>();
  const query = useApiQuery("GET /admin/connections/{name}", { name });
  return (
    <Page
      title={`SQL console: ${name}`}
      description="One statement at a time, read-only unless you allow writes. Each goes in the audit log under your name."
      actions={
        <Button asChild icon={ArrowLeft}>
          <Link href="/admin/connections">All connections</Link>
        </Button>
      }
    >
      <QueryView query={query}>{(connection) => <SqlConsole connection={connection} />}</QueryView>
    </Page>
  );
}
