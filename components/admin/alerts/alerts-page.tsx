"use client";
import { Send } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Output } from "@/components/api/client";
import { useEditForm } from "@/components/api/edits";
import { useApiMutation, useApiQuery } from "@/components/api/hooks";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { ErrorNotice } from "@/components/ui/error-notice";
import { Form, SubmitButton } from "@/components/ui/form";
import { SelectField, TagsField } from "@/components/ui/form-fields";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { QueryView } from "@/components/ui/states";

const READ = "GET /admin/settings/alerts";

type Settings = Output<typeof READ>;

export function AlertsPage(): ReactNode {
  const query = useApiQuery(READ, {});
  return (
    <Page
      narrow
      title="Alerts"
      description="One notice when an endpoint, a tool or a run fails for a new cause, and one when it recovers."
    >
      <QueryView query={query}>
        {(shown) => (
          <>
            {shown.problems.map((problem) => (
              <Notice key={problem} tone="warning">
                {problem}
              </Notice>
            ))}
            <SettingsForm shown={shown} />
          </>
        )}
      </QueryView>
    </Page>
  );
}

function SettingsForm({ shown }: { shown: Settings }): ReactNode {
  const { form, save } = useEditForm("PUT /admin/settings/alerts", {
    read: READ,
    shown,
    toValues: ({ emails, connection }: Settings) => ({ emails, connection: connection ?? "" }),
    success: "The alerts are saved",
  });
  const connections = useApiQuery("GET /admin/connections", { limit: 1000 }).data?.items ?? [];
  const names = connections.filter(({ kind }) => kind === "http").map(({ name }) => name);
  const options = [...new Set(["", shown.connection ?? "", ...names])].map((value) => ({
    value,
    label: value || "None",
  }));
  return (
    <>
      <Card title="Where they go">
        <MailSender name={shown.mail_connection} />
        <Form
          form={form}
          onSubmit={({ emails, connection }) => save({ emails, connection: connection || null })}
          actions={<SubmitButton>Save</SubmitButton>}
        >
          <TagsField
            optional
            name="emails"
            label="Also mail"
            placeholder="ops@example.com"
            hint="These addresses hear about every script."
          />
          <SelectField
            name="connection"
            label="Post to"
            options={options}
            hint="An HTTP connection that signs in with a Slack webhook's secret address, or takes the same JSON."
          />
        </Form>
      </Card>
      {/* A result speaks of the settings that it was sent with. */}
      <Trial key={`${shown.emails} ${shown.connection}`} unsaved={form.formState.isDirty} />
    </>
  );
}

function MailSender({ name }: { name: string | null }): ReactNode {
  if (name) {
    return (
      <p className="text-muted">
        Mail goes through <Code>{name}</Code> to the script&apos;s owner, or to the administrators
        if the owner is disabled.
      </p>
    );
  }
  return (
    <p className="text-muted">
      To have scripts&apos; owners mailed, switch notices on for an SMTP connection under{" "}
      <Link href="/admin/connections" className="link underline">
        Connections
      </Link>
      .
    </p>
  );
}

function Trial({ unsaved }: { unsaved: boolean }): ReactNode {
  const trial = useApiMutation("POST /admin/settings/alerts/test");
  const button = (
    <Button
      icon={Send}
      disabled={unsaved}
      loading={trial.isPending}
      onClick={() => trial.mutate({})}
    >
      Send a test
    </Button>
  );
  return (
    <Card title="Trial" actions={button}>
      <p className="text-muted">
        {unsaved
          ? "Save your changes first: a trial uses the saved settings."
          : "Sends a notice to you, to the addresses above and to the connection."}
      </p>
      {trial.data?.deliveries.map(({ to, error }) => (
        <Notice key={to} tone={error ? "danger" : "success"}>
          {error ? `Not sent to ${to}. ${error}` : `Sent to ${to}.`}
        </Notice>
      ))}
      {trial.error && <ErrorNotice error={trial.error} />}
    </Card>
  );
}
