"use client";
import { Globe, Pencil, Unlink } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useEdit } from "@/components/api/edits";
import { useApiMutation } from "@/components/api/hooks";
import { TrafficCard } from "@/components/charts/traffic-card";
import { RecentFailuresCard } from "@/components/failures/recent-failures-card";
import { HistoryCard } from "@/components/history/history-card";
import { describeAuthority } from "@/components/scripts/authority";
import { OpenEditorButton } from "@/components/scripts/open-editor-button";
import { useScript } from "@/components/scripts/script-context";
import { useMe } from "@/components/shell/session";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { Card, Facts } from "@/components/ui/card";
import { Code, CopyButton } from "@/components/ui/code";
import { Confirm, ConfirmDialog } from "@/components/ui/confirm";
import { Dialog } from "@/components/ui/dialog";
import { Field } from "@/components/ui/field";
import { formatBytes, formatCount } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { PageBody } from "@/components/ui/page";
import { EmptyState, QueryView } from "@/components/ui/states";
import { Switch } from "@/components/ui/toggles";
import { authModeLabel } from "./auth-modes";
import { BindingForm } from "./binding-form";
import { toValues } from "./binding-values";
import { CallExamples } from "./call-examples";
import { RefusalsCard } from "./refusals-card";
import { possibleHandlers } from "./routes";
import { RoutesCard } from "./routes-card";
import { type Binding, useBinding } from "./use-binding";

const BINDING = { read: "GET /portal/scripts/{id}/endpoint", toValues } as const;

export function EndpointPage(): ReactNode {
  return (
    <QueryView query={useBinding()}>
      {(binding) => (binding ? <Bound binding={binding} /> : <Unbound />)}
    </QueryView>
  );
}

function Unbound(): ReactNode {
  const script = useScript();
  const { isAdmin } = useMe();
  if (possibleHandlers(script.functions).length === 0) {
    return (
      <EmptyState
        icon={Globe}
        title="This script has no handler"
        className="mt-10"
        action={<OpenEditorButton />}
      >
        Define <Code>handle(req)</Code>, or a function of <Code>req</Code> for each route, and save.
        Then it can answer HTTP requests.
      </EmptyState>
    );
  }
  if (!isAdmin) {
    return (
      <EmptyState icon={Globe} title="Not published" className="mt-10">
        An administrator can bind this script to an endpoint. Until then, try it as a draft in the
        editor.
      </EmptyState>
    );
  }
  return (
    <PageBody narrow>
      <Card
        title="Publish as an endpoint"
        description={`Requests will run with the roles of ${describeAuthority(script.runs_as)}.`}
      >
        <BindingForm />
      </Card>
    </PageBody>
  );
}

function Bound({ binding }: { binding: Binding }): ReactNode {
  const script = useScript();
  const address = binding.url + binding.path;
  return (
    <PageBody>
      {script.status !== "active" && (
        <Notice tone="warning">The script is {script.status}, so the endpoint answers 503.</Notice>
      )}
      {binding.warnings.map(({ line, message }) => (
        <Notice key={`${line} ${message}`} tone="warning">
          Line {line}: {message}
        </Notice>
      ))}
      <div className="grid gap-4 xl:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
        <Card title="Address" actions={<EnabledSwitch binding={binding} />}>
          <div className="flex flex-wrap items-center gap-1.5">
            {binding.methods.map((method) => (
              <Badge key={method} mono tone="info">
                {method}
              </Badge>
            ))}
            <span className="flex min-w-0 items-center gap-1">
              <code className="min-w-0 wrap-anywhere">{address}</code>
              <CopyButton text={address} label="Copy address" />
            </span>
          </div>
          <CallExamples binding={binding} />
        </Card>
        <BindingCard binding={binding} />
      </div>
      {binding.routes && <RoutesCard routes={binding.routes} />}
      <TrafficCard scriptId={script.id} />
      <HistoryCard binding={binding} />
      <RecentFailuresCard scriptId={script.id} />
      <RefusalsCard />
    </PageBody>
  );
}

function EnabledSwitch({ binding }: { binding: Binding }): ReactNode {
  const { isAdmin } = useMe();
  const [confirming, setConfirming] = useState(false);
  const input = { id: binding.script_id };
  const enable = useEdit("POST /portal/scripts/{id}/endpoint/enable", {
    ...BINDING,
    success: "The endpoint is on",
    toastErrors: true,
  });
  // In an emergency it must go off at once, whatever else has changed.
  const disable = useApiMutation("POST /portal/scripts/{id}/endpoint/disable", {
    success: "The endpoint is off",
  });
  return (
    <>
      {!binding.enabled && <Badge tone="warning">Answers 404</Badge>}
      <Field inline label="Enabled">
        <Switch
          checked={binding.enabled}
          disabled={!isAdmin}
          onCheckedChange={(on) =>
            on ? enable.mutate({ shown: binding, input }) : setConfirming(true)
          }
        />
      </Field>
      {confirming && (
        <ConfirmDialog
          title={`Turn off /${binding.endpoint}?`}
          description="Its callers get 404 until it is turned on again."
          confirmLabel="Turn off"
          onConfirm={() => disable.mutateAsync(input)}
          onClose={() => setConfirming(false)}
        />
      )}
    </>
  );
}

function BindingCard({ binding }: { binding: Binding }): ReactNode {
  const script = useScript();
  const { isAdmin } = useMe();
  const [editing, setEditing] = useState(false);
  const unbind = useEdit("DELETE /portal/scripts/{id}/endpoint", {
    ...BINDING,
    success: "The endpoint is removed",
  });
  const actions = (
    <>
      <Confirm
        title={`Remove /${binding.endpoint}?`}
        description="Its callers get 404 and its settings are lost. The script stays."
        confirmLabel="Remove endpoint"
        onConfirm={() => unbind.mutateAsync({ shown: binding, input: { id: script.id } })}
      >
        <IconButton label="Remove endpoint" icon={Unlink} />
      </Confirm>
      <Button size="sm" icon={Pencil} onClick={() => setEditing(true)}>
        Edit binding
      </Button>
    </>
  );
  const perCaller =
    binding.auth_mode === "signed_in"
      ? `, ${formatCount(binding.caller_rate_limit)} from one caller`
      : "";
  return (
    <Card title="Binding" actions={isAdmin && actions}>
      <Facts
        facts={{
          Callers:
            authModeLabel(binding.auth_mode) + (binding.open_reads ? ", with open reads" : ""),
          "Allowed roles": binding.allowed_roles?.join(", "),
          Origins: binding.allowed_origins.join(", ") || "None",
          Rate: `${formatCount(binding.rate_limit)} a minute${perCaller}`,
          Limits: `${binding.timeout_seconds} s, ${formatBytes(binding.max_memory_bytes)} memory, ${formatBytes(binding.max_body_bytes)} body`,
          "Roles of": describeAuthority(script.runs_as),
        }}
      />
      {editing && (
        <Dialog size="lg" title="Edit binding" onClose={() => setEditing(false)}>
          <BindingForm binding={binding} onSaved={() => setEditing(false)} />
        </Dialog>
      )}
    </Card>
  );
}
