"use client";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import { useForm } from "react-hook-form";
import type { Output } from "@/components/api/client";
import { useApiMutation } from "@/components/api/hooks";
import { routesOf } from "@/components/endpoint/routes";
import { sampleRequest } from "@/components/endpoint/samples";
import { hasBody, samplePath } from "@/components/endpoint/snippets";
import { type Binding, useBinding } from "@/components/endpoint/use-binding";
import { Evidence, Fault } from "@/components/execution/evidence";
import { HttpMessage } from "@/components/execution/http-message";
import { useScript } from "@/components/scripts/script-context";
import { useMe } from "@/components/shell/session";
import { HttpStatus } from "@/components/ui/badge";
import { Form } from "@/components/ui/form";
import { SelectField, TextareaField, TextField } from "@/components/ui/form-fields";
import { Select } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import { QueryView } from "@/components/ui/states";
import { Segmented } from "@/components/ui/toggles";
import { useStoredState } from "@/components/ui/use-stored-state";
import { routeName, type RouteSettings } from "@/lib/triggers/endpoints/route-settings";
import {
  BLANK_REQUEST,
  requestKey,
  type RequestValues,
  toConsoleRequest,
  validateHeaders,
} from "./console-request";
import { useDraft } from "./draft";
import { LibrariesUsed, OutcomeHeading, Recording } from "./draft-outcome";
import { useJump } from "./jump";
import { AllowWritesField, RunButton } from "./panel-actions";

const ROUTE = "POST /portal/scripts/{id}/console";
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];
const TARGETS = [
  { value: "draft", label: "Draft" },
  { value: "live", label: "Live endpoint" },
] as const;

const LIVE_NOTES = {
  signed_in: "The saved version answers, with you as its caller.",
  public: "The saved version answers. The bot check is passed for you.",
  signature: "The saved version answers. The request is signed for you.",
};

/** The request console: one request to the unsaved source or to the live endpoint. */
export function RequestPanel(): ReactNode {
  return (
    <QueryView query={useBinding()}>{(binding) => <RequestConsole binding={binding} />}</QueryView>
  );
}

function firstRequest(binding: Binding | null): RequestValues {
  const [route] = binding ? routesOf(binding) : [];
  return { ...BLANK_REQUEST, ...(route && requestFor(route)) };
}

function requestFor(route: RouteSettings): Partial<RequestValues> {
  return { method: route.method, path: samplePath(route.path), ...sampleRequest(route) };
}

function RequestConsole({ binding }: { binding: Binding | null }): ReactNode {
  const { id } = useScript();
  const me = useMe();
  const { source, language } = useDraft();
  const [last, remember] = useStoredState<RequestValues>(
    sessionStorage,
    requestKey(me.user_id, id),
  );
  // What can change real data is chosen anew each time.
  const form = useForm<RequestValues>({
    defaultValues: { ...firstRequest(binding), ...last, target: "draft", allow_writes: false },
  });
  const onEdit = useEffectEvent(remember);
  useEffect(
    () => form.subscribe({ formState: { values: true }, callback: ({ values }) => onEdit(values) }),
    [form],
  );
  const [target, method] = form.watch(["target", "method"]);
  const withBody =
    hasBody(method) ||
    Boolean(binding?.routes?.some((route) => route.method === method && route.body_schema));
  const send = useApiMutation(ROUTE, { refresh: false });

  function submit(values: RequestValues): Promise<unknown> {
    const path_template = (!binding && values.path_template.trim()) || undefined;
    const handler = (!binding && values.function.trim()) || undefined;
    const draft = {
      source,
      language,
      path_template,
      function: handler,
      allow_writes: values.allow_writes,
    };
    return send.mutateAsync({
      id,
      ...toConsoleRequest(values, withBody),
      ...(target === "draft" && draft),
    });
  }

  return (
    <>
      <Form form={form} onSubmit={submit} className="gap-3">
        {binding && me.isAdmin && (
          <Segmented
            label="Send to"
            options={TARGETS}
            value={target}
            onChange={(value) => form.setValue("target", value)}
          />
        )}
        {binding?.routes && (
          <Select
            aria-label="Fill in a route"
            value=""
            options={[{ value: "", label: "Fill in a route" }, ...binding.routes.map(routeName)]}
            onChange={(event) => {
              const route = binding.routes?.find((each) => routeName(each) === event.target.value);
              if (route) form.reset({ ...form.getValues(), ...requestFor(route) });
            }}
          />
        )}
        <div className="grid grid-cols-[6rem_1fr_1fr] gap-2">
          <SelectField name="method" label="Method" options={METHODS} />
          <TextField mono name="path" label="Path" placeholder={binding ? binding.path : "/42"} />
          <TextField mono name="query" label="Query" placeholder="a=1&b=2" />
        </div>
        {!binding && (
          <div className="grid grid-cols-2 gap-2">
            <TextField
              optional
              mono
              name="path_template"
              label="Path template"
              placeholder="/{id}"
            />
            <TextField optional mono name="function" label="Function" placeholder="handle" />
          </div>
        )}
        <TextareaField
          mono
          rows={1}
          name="headers"
          label="Headers"
          rules={{ validate: validateHeaders }}
        />
        {withBody && <TextareaField mono name="body" label="Body" />}
        <div className="flex items-start justify-between gap-3">
          {binding && target === "live" ? (
            <p className="text-xs text-muted">{LIVE_NOTES[binding.auth_mode]}</p>
          ) : (
            <AllowWritesField />
          )}
          <RunButton submits>Send</RunButton>
        </div>
      </Form>
      {send.data && <Exchange answer={send.data} />}
    </>
  );
}

function Exchange({ answer }: { answer: Output<typeof ROUTE> }): ReactNode {
  return (
    <>
      <OutcomeHeading title="Response" durationMs={answer.duration_ms}>
        <HttpStatus status={answer.response.status} />
      </OutcomeHeading>
      {answer.refusal && (
        <Notice tone="warning" title="It did not reach the handler">
          {answer.refusal}
        </Notice>
      )}
      <LibrariesUsed libraries={answer.libraries} />
      <Fault of={answer} onJump={useJump()} />
      <div>
        <HttpMessage label="response" message={answer.response} />
      </div>
      <Evidence of={answer} />
      {answer.run_id && answer.calls.length > 0 && <Recording runId={answer.run_id} />}
    </>
  );
}
