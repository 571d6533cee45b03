"use client";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { hasStatus, type Output } from "@/components/api/client";
import { useApiMutation, useApiQuery } from "@/components/api/hooks";
import { leave } from "@/components/shell/leave";
import { LoneCard } from "@/components/shell/lone-card";
import { RequireSession, signInPath, useMe } from "@/components/shell/session";
import { Button } from "@/components/ui/button";
import { Form, FormField, SubmitButton } from "@/components/ui/form";
import { RadioField, SwitchField } from "@/components/ui/form-fields";
import { plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { QueryView } from "@/components/ui/states";
import { Checkbox } from "@/components/ui/toggles";
import { DECLARED_TOOLS } from "@/lib/access/identity/patterns";

type Asked = Output<"GET /portal/oauth/consent">;

/** These run code that the app writes, with the person's own personas. */
const RUNS_CODE = ["manage_script", "run_script"];

export function ConsentPage(): ReactNode {
  return (
    <RequireSession>
      <Request />
    </RequireSession>
  );
}

function Request(): ReactNode {
  const request = useSearchParams().toString();
  const { email } = useMe();
  const asked = useApiQuery("GET /portal/oauth/consent", { request }, { staleTime: "static" });
  if (hasStatus(asked.error, 400)) {
    return (
      <LoneCard title="This app cannot connect">
        <Notice tone="danger">{asked.error.message}</Notice>
      </LoneCard>
    );
  }
  return (
    <LoneCard
      title={`Connect ${asked.data?.client_name ?? "an app"}?`}
      description={
        <>
          It will call tools as {email}.{" "}
          <button
            type="button"
            className="link"
            onClick={() => void leave(`${signInPath()}&switch`)}
          >
            Switch account
          </button>
        </>
      }
    >
      <QueryView query={asked}>{(data) => <Choice request={request} asked={data} />}</QueryView>
    </LoneCard>
  );
}

function ToolChecklist({ tools }: { tools: Asked["tools"] }): ReactNode {
  return (
    <FormField<string[]> group name="tools" label="Tools">
      {({ value, onChange }) => (
        <div className="max-h-64 divide-y overflow-y-auto rounded-md border">
          {tools.map(({ name, description, read_only }) => (
            <label key={name} className="flex items-start gap-2.5 px-2.5 py-2">
              <span className="pt-0.5">
                <Checkbox
                  checked={value.includes(name)}
                  onChange={({ target }) =>
                    onChange(
                      target.checked ? [...value, name] : value.filter((other) => other !== name),
                    )
                  }
                />
              </span>
              <span className="min-w-0 wrap-anywhere">
                <code>{name}</code>{" "}
                {!read_only && <span className="text-xs text-warning">may write</span>}
                <span className="line-clamp-2 text-xs text-muted">{description}</span>
              </span>
            </label>
          ))}
        </div>
      )}
    </FormField>
  );
}

function Choice({ request, asked }: { request: string; asked: Asked }): ReactNode {
  const tools = asked.tools.toSorted((a, b) => Number(b.declared) - Number(a.declared));
  const declared = tools.filter((tool) => tool.declared).map(({ name }) => name);
  const form = useForm({ defaultValues: { reach: "declared", tools: declared, read_only: false } });
  const [reach, chosen] = form.watch(["reach", "tools"]);
  const options = {
    refresh: false,
    onSuccess: ({ redirect_to }: { redirect_to: string }) => location.assign(redirect_to),
  };
  const allow = useApiMutation("POST /portal/oauth/consent", options);
  const deny = useApiMutation("POST /portal/oauth/consent", { ...options, toastErrors: true });
  // An app's own scheme opens the app, and leaves this page where it is.
  if (allow.isSuccess || deny.isSuccess) {
    return (
      <Notice>{allow.isSuccess ? "Allowed" : "Denied"}. You can go back to the app now.</Notice>
    );
  }
  const actions = (
    <>
      <Button loading={deny.isPending} onClick={() => deny.mutate({ request, allow: false })}>
        Deny
      </Button>
      <SubmitButton>Allow</SubmitButton>
    </>
  );
  return (
    <Form
      form={form}
      actions={actions}
      onSubmit={({ read_only }) =>
        allow.mutateAsync({
          request,
          allow: true,
          read_only,
          tools: reach === "declared" ? [DECLARED_TOOLS] : chosen,
        })
      }
    >
      <Notice>
        {asked.client_host
          ? `${asked.client_host} describes this app.`
          : "The app chose its own name, which nobody has checked."}{" "}
        Access goes to <strong className="font-semibold">{asked.returns_to}</strong>. Allow it only
        if you have just asked it to connect.
      </Notice>
      <RadioField
        name="reach"
        label="It may call"
        options={[
          {
            value: "declared",
            label: "The declared tools",
            description: `${plural(declared.length, "tool")} now, and those declared later.`,
          },
          {
            value: "chosen",
            label: "Tools that I choose",
            description: "Any of those that you may call.",
          },
        ]}
      />
      {reach === "chosen" && <ToolChecklist tools={tools} />}
      {reach === "chosen" && chosen.some((name) => RUNS_CODE.includes(name)) && (
        <Notice tone="warning">
          Through scripts, the app can use every tool and connection that yours can.
        </Notice>
      )}
      <SwitchField
        name="read_only"
        label="Read-only"
        hint="Refuse every call that changes anything."
      />
    </Form>
  );
}
